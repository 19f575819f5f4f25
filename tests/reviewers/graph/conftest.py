from tests.reviewers.checks.conftest import checked  # noqa: F401 (a fixture)
