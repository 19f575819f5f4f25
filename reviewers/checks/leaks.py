"""Credentials that the change adds."""

import re
from collections.abc import Iterator

from reviewers.base.filetypes import is_prose, is_test
from reviewers.base.secrets import Secret, find_secrets
from reviewers.change.change import Change
from reviewers.change.load import CREDENTIALS, IGNORED
from reviewers.checks.results import CheckResult, proved
from reviewers.checks.sources import FileVersion
from reviewers.findings.finding import Severity

# These kinds are known by where they stand or by an open format, not by a provider's prefix.
_PASSWORD_KIND = re.compile(r"generic-|curl-auth|mongodb-connection|(hashicorp-tf|nuget-config)-password")
_SELF_ISSUED_KIND = re.compile(r"jwt|private-key")
_PASSWORD_IN_URL = re.compile(r"://[^:/@]*:([^@]*)@")
_PLACEHOLDER = re.compile(
    r"(my|some|test|db)?[-_]?(pass(word|wd)?|pwd?|secret|token|key)|your[-_a-z]*|change[-_]?me|[<${%].*[>}%]",
    re.IGNORECASE,
)
_MADE_UP = re.compile(r"example|placeholder|redacted|abcdefg|1234567|([^a])\1{7}", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-zA-Z]).{12}")
_LOCAL_HOST = re.compile(r"@(localhost|127\.0\.0\.1|[\w-]+[:/]|[\w.-]*\bexample\.)")
_EXAMPLE_PATH = re.compile(r"(^|[/._-])(examples?|samples?|demos?|docs?|mocks?|e2e)[/._-]|\.example$")
_REVOKE = (
    "Revoke it and load the new one from the environment or a secret store. "
    "Removing the line is not enough: it stays in the git history."
)


def check(change: Change) -> Iterator[CheckResult]:
    for file in change.files:
        if not file.in_scope or file.skipped not in (None, CREDENTIALS, IGNORED):
            continue
        source = FileVersion(change.head, file.path, file.path)
        for secret in _added(source, FileVersion(change.base, file.old_path, file.path)):
            if severity := _severity(secret, source):
                title, body = "Leaked credential", _REVOKE
                if severity == "low":
                    title, body = "Possible credential", f"This may be an example. If it is real: {_REVOKE}"
                title = f"{title} ({secret.kind})"
                yield proved(
                    change, "secrets", file.path, secret.line, severity, title, body, category="security"
                )


def _added(after: FileVersion, before: FileVersion) -> Iterator[Secret]:
    """Each new secret once, however often the file repeats it."""
    secrets = find_secrets(after.text)
    known = {secret.value for secret in find_secrets(before.text)} if secrets else set()
    for secret in sorted(secrets, key=lambda secret: secret.line):
        if secret.stands_alone and secret.value not in known:
            known.add(secret.value)
            yield secret


def _severity(secret: Secret, source: FileVersion) -> Severity | None:
    if _PASSWORD_KIND.match(secret.kind):
        in_url = _PASSWORD_IN_URL.search(secret.value)
        password = in_url[1] if in_url else secret.value
        if _PLACEHOLDER.fullmatch(password):
            return None
        weak = _MADE_UP.search(password) or not _RANDOM.match(password)
        doubtful = bool(weak or _LOCAL_HOST.search(source.line(secret.line))) or _is_illustration(source)
    elif _SELF_ISSUED_KIND.match(secret.kind):
        doubtful = _is_illustration(source)
    else:
        doubtful = bool(_MADE_UP.search(secret.value))
    return "low" if doubtful else "critical"


def _is_illustration(source: FileVersion) -> bool:
    path = source.path
    return source.is_fixture or is_test(path) or is_prose(path) or bool(_EXAMPLE_PATH.search(path))
