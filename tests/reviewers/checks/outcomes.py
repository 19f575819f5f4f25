"""Short forms of check results, to compare in tests."""

import random
import string
import zlib

from reviewers.checks.results import Hint, Unchecked
from reviewers.findings.finding import Candidate


def outline(results):
    """Show a finding as (line, severity), where a removed line is negative, and the rest by their kind."""
    return [_outline_one(result) for result in results]


def _outline_one(result):
    if not isinstance(result, Candidate):
        return {Hint: "hint", Unchecked: "unchecked"}[type(result)]
    line = result.line if result.side == "RIGHT" else -result.line
    return line, result.severity


def by_path(results):
    results = list(results)
    return {path: outline(r for r in results if r.path == path) for path in {r.path for r in results}}


def github_token():
    """Build a well-formed token, checksum included, so that the repository need hold nothing like one."""
    alphabet = string.digits + string.ascii_uppercase + string.ascii_lowercase
    body = "".join(random.Random(1).sample(alphabet, 30))
    checksum = zlib.crc32(body.encode())
    return "_".join(["ghp", body]) + "".join(alphabet[checksum // 62**n % 62] for n in reversed(range(6)))
