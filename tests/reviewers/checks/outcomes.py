import random
import string
import zlib

from reviewers.checks.results import Hint, Unchecked
from reviewers.findings.finding import Finding


def outline(results):
    """A finding as (line, severity), where a removed line is negative; the rest by their kind."""
    names = {Hint: "lead", Unchecked: "unchecked"}
    return [
        (r.line if r.side == "RIGHT" else -r.line, r.severity) if isinstance(r, Finding) else names[type(r)]
        for r in results
    ]


def by_path(results):
    results = list(results)
    return {path: outline(r for r in results if r.path == path) for path in {r.path for r in results}}


def github_token():
    """Well formed, checksum included, and built here so that the repository holds nothing like a token."""
    alphabet = string.digits + string.ascii_uppercase + string.ascii_lowercase
    body = "".join(random.Random(1).sample(alphabet, 30))
    checksum = zlib.crc32(body.encode())
    return "_".join(["ghp", body]) + "".join(alphabet[checksum // 62**n % 62] for n in reversed(range(6)))
