"""What a pull request's author sees when the first model fails."""

from tests.fakes.model import Raw, diligent
from tests.scenarios.support import CLEAN, status

QUOTA = Raw({"error": {"code": "insufficient_quota", "message": "Top up org-4711."}}, 429)


def test_the_status_comment_says_that_the_fallback_took_over_but_not_what_the_provider_said(world_with):
    world = world_with(LINEPIN_FALLBACK_MODEL="compatible:standby")
    world.model.script = lambda request: diligent(request) if request.model == "standby" else QUOTA
    pull = world.open_pull(CLEAN)
    assert pull.check.conclusion == "success"
    assert "took over" in status(pull) and "quota is used up" in status(pull)
    assert "4711" not in status(pull)
