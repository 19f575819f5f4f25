"""What every role's tools must look like to a model."""

import pytest

from reviewers.agent.tools.tool import spec_of
from reviewers.answer import ANSWERER
from reviewers.fix.lead import FIXER
from reviewers.fix.worker import WORKER
from reviewers.guard.guard import GUARD
from reviewers.review.deep import PLANNER
from reviewers.review.investigate import INVESTIGATOR
from reviewers.review.reviewer import FAST_REVIEWER
from reviewers.review.verify import VERIFIER
from reviewers.subagents.dispatch import EXPLORER

ROLES = [ANSWERER, EXPLORER, FAST_REVIEWER, FIXER, GUARD, INVESTIGATOR, PLANNER, VERIFIER, WORKER]


@pytest.mark.parametrize("role", ROLES, ids=lambda role: role.name)
def test_each_tool_has_a_name_and_a_description_of_its_own(role):
    specs = [spec_of(tool) for tool in (*role.tools, *role.final_tools)]
    assert all(spec.description for spec in specs)
    assert len({spec.name for spec in specs}) == len(specs)
    assert len({spec.description for spec in specs}) == len(specs)
