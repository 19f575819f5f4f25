"""Credentials that the change adds."""

import re
from collections.abc import Iterator

from reviewers.base.digest import digest
from reviewers.base.filetypes import is_prose, is_test
from reviewers.base.secrets import Secret, find_secrets
from reviewers.base.text import remove_whitespace
from reviewers.change.change import Change
from reviewers.change.exemptions import VENDORED
from reviewers.checks.results import make_finding
from reviewers.checks.scanning import FileVersion, skipped_text_files
from reviewers.findings.finding import Candidate, Severity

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
_ADVICE = (
    "Revoke it and load the new one from the environment or a secret store. "
    "Removing the line is not enough: it stays in the git history."
)


def check_secrets(change: Change) -> Iterator[Candidate]:
    """Report each new secret, even in a file that no model reads."""
    for file in (*change.reviewable, *skipped_text_files(change)):
        before = FileVersion(change.base, file.old_path, file.path)
        after = FileVersion(change.head, file.path, file.path)
        for secret in _added_secrets(before, after):
            if severity := _severity(secret, after):
                # A dependency's secret is already public, and not the author's to revoke or remove.
                yield _finding(change, file.path, secret, "low" if file.skipped == VENDORED else severity)


def _added_secrets(before: FileVersion, after: FileVersion) -> Iterator[Secret]:
    """Yield each new secret once, however often the file repeats it."""
    secrets = find_secrets(after.text)
    if not secrets:
        return
    known = {secret.value for secret in find_secrets(before.text)}
    for secret in sorted(secrets, key=lambda secret: secret.line):
        if secret.stands_alone and secret.value not in known:
            known.add(secret.value)
            yield secret


def _severity(secret: Secret, source: FileVersion) -> Severity | None:
    """Rate a secret critical, or low if it may be an example. A plain placeholder gets None."""
    if _PASSWORD_KIND.match(secret.kind):
        return _password_severity(secret, source)
    if _SELF_ISSUED_KIND.match(secret.kind):
        return "low" if _holds_examples(source) else "critical"
    return "low" if _MADE_UP.search(secret.value) else "critical"


def _password_severity(secret: Secret, source: FileVersion) -> Severity | None:
    password = _password_in(secret)
    if _PLACEHOLDER.fullmatch(password):
        return None
    if _MADE_UP.search(password) or not _RANDOM.match(password):
        return "low"
    if _LOCAL_HOST.search(source.line(secret.line)) or _holds_examples(source):
        return "low"
    return "critical"


def _password_in(secret: Secret) -> str:
    in_url = _PASSWORD_IN_URL.search(secret.value)
    return in_url[1] if in_url else secret.value


def _fingerprints(secret: Secret) -> tuple[str, ...]:
    """Tell a secret from another on the same masked line, by too few digits to confirm a guess at it.

    Findings are stored and published. A person may have chosen a password, so it gets fewer digits than
    a token. One that is weak enough to be on a list gets none.
    """
    digits = digest(remove_whitespace(secret.value))
    if not _PASSWORD_KIND.match(secret.kind):
        return (digits[:4],)
    return (digits[:2],) if _RANDOM.match(_password_in(secret)) else ()


def _holds_examples(source: FileVersion) -> bool:
    path = source.path
    return source.is_fixture or is_test(path) or is_prose(path) or bool(_EXAMPLE_PATH.search(path))


def _finding(change: Change, path: str, secret: Secret, severity: Severity) -> Candidate:
    if severity == "low":
        title = f"Possible credential ({secret.kind})"
        body = f"This may be an example. If it is real: {_ADVICE}"
    else:
        title = f"Leaked credential ({secret.kind})"
        body = _ADVICE
    return make_finding(
        change,
        "secrets",
        path,
        secret.line,
        severity=severity,
        title=title,
        body=body,
        category="security",
        fingerprints=_fingerprints(secret),
    )
