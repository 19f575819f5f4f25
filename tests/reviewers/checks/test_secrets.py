import hashlib

from reviewers.checks.secrets import check_secrets
from tests.reviewers.checks.outcomes import by_path, github_token, outline

TOKEN = github_token()
PASSWORD = hashlib.sha256(b"seed").hexdigest()[:20]


def url(password, host="db.acme.io"):
    return f'URL = "postgresql://app:{password}' + f'@{host}:5432/app"\n'


def test_a_provider_token_is_critical_anywhere_and_never_shown(change_of):
    files = dict.fromkeys(["app.py", "tests/test_app.py", "README.md", ".env"], f"\nA={TOKEN}\nB={TOKEN}\n")
    findings = list(check_secrets(change_of({}, files)))
    assert by_path(findings) == {path: [(2, "critical")] for path in files}
    assert TOKEN not in repr(findings)


def test_passwords_are_judged_by_their_looks_and_place(change_of):
    files = {
        "real.py": url(PASSWORD),
        "tests/test_db.py": url(PASSWORD),
        "local.py": url(PASSWORD, "localhost"),
        "weak.py": url("hunter2"),
        "placeholder.py": url("password"),
    }
    assert by_path(check_secrets(change_of({}, files))) == {
        "real.py": [(1, "critical")],
        "tests/test_db.py": [(1, "low")],
        "local.py": [(1, "low")],
        "weak.py": [(1, "low")],
    }


def test_a_secret_that_was_already_there_is_not_new(change_of):
    change = change_of({"a.py": f"a = '{TOKEN}'\n"}, {"a.py": f"\nb = '{TOKEN}'\n"})
    assert outline(check_secrets(change)) == []


def test_a_fingerprint_is_too_short_to_confirm_a_guess(change_of):
    files = {"token.py": f"A = '{TOKEN}'\n", "real.py": url(PASSWORD), "weak.py": url("hunter2")}
    digits = {found.path: len("".join(found.fingerprints)) for found in check_secrets(change_of({}, files))}
    assert digits == {"token.py": 4, "real.py": 2, "weak.py": 0}
