"""What a quick, a standard and a deep review each run."""

import re
import threading

from reviewers.base.config import Limits
from reviewers.review.deep import LENSES
from tests.fakes.model import Raw, call, diligent, finding, finish
from tests.reviewers.scripts import by_model, reasons
from tests.reviewers.team_scripts import (
    FAULT,
    dispatch,
    lens_of,
    requests_for,
    role_of,
    script_by_role,
    task,
    turns,
)


def give_verdict(verdict, **more):
    return call("rule", verdicts=[{"id": 1, "verdict": verdict, **more}])


async def test_quick_looks_nothing_up_on_the_fast_model(team):
    report = await team.given().review("quick")
    [request] = team.model.requests
    assert (request.model, request.tools) == ("fast", ["report_finding", "withdraw_finding", "finish"])
    assert [(f.title, f.verified) for f in by_model(report)] == [("Divides by zero", False)]


async def test_deep_plans_then_runs_four_lenses_then_verifies_with_tools(team):
    report = await team.given().review("deep")
    roles = [role_of(request) for request in team.model.requests]
    assert roles == ["planner", *["reviewer"] * 4, "verifier", "investigator"]
    lenses = requests_for(team.model, "reviewer")
    assert set(map(lens_of, lenses)) == set(LENSES)
    assert all("Can the divisor be zero?" in request.brief for request in lenses)
    assert "trace_callers" in team.model.requests[-1].tools
    assert [f.lenses for f in by_model(report)] == [tuple(sorted(LENSES))]
    assert report.status == "complete"


async def test_a_simple_unit_gets_no_plan_and_the_fast_model(team):
    await team.given({"a.py": "x = 1\n"}, {"a.py": "x = 2\n"}).review("deep")
    played = [(role_of(request), request.model) for request in team.model.requests]
    assert played == [("reviewer", "fast")] * 4


async def test_findings_worded_differently_merge_with_credit_to_their_lenses_alone(team):
    def reviewer(request):
        lens = lens_of(request)
        if lens in ("security", "performance"):
            return [finding("a.py", FAULT, title=f"Bad {lens}"), finish()]
        return [finish()]

    merged = [{"id": 1, "verdict": "high"}, {"id": 2, "verdict": "high", "duplicate_of": 1}]
    team.model.script = script_by_role(reviewer=reviewer, verifier=[call("rule", verdicts=merged)])
    report = await team.given().review("deep")
    assert [f.lenses for f in by_model(report)] == [("performance", "security")]


async def test_a_failed_lens_is_named_and_the_others_findings_stand(team):
    team.model.script = script_by_role(
        reviewer=lambda request: Raw({}, 400) if lens_of(request) == "security" else diligent(request)
    )
    report = await team.given().review("deep")
    assert report.status == "incomplete"
    assert re.findall("the (.*?) lens failed", reasons(report)["a.py"]) == ["security"]
    assert [f.lenses for f in by_model(report)] == [("correctness", "performance", "tests and contracts")]


async def test_a_failed_planner_or_investigator_loses_no_finding(team):
    team.model.script = script_by_role(planner=Raw({}, 400), investigator=Raw({}, 400))
    report = await team.given().review("deep")
    assert (report.status, [f.severity for f in by_model(report)]) == ("complete", ["high"])


async def test_an_investigator_reads_code_and_the_cited_rule_and_may_refute(team):
    team.model.script = script_by_role(
        reviewer=[finding("a.py", FAULT, rule="AGENTS.md"), finish()],
        investigator=turns([call("search", pattern="half")], [give_verdict("noise", reason="never called")]),
    )
    report = await team.given({"AGENTS.md": "Never divide."}).review("deep")
    last = team.model.requests[-1]
    assert "a.py:1 def half" in last.results[0] and "Never divide." in last.section("rules")
    assert not by_model(report)
    assert "never called" in [dropped.reason for dropped in report.dropped]


async def test_each_of_many_defects_gets_an_investigator(team):
    code = "".join(f"x{n} = abs({n})  # BUG high: Fault {n}\n" for n in range(12))
    await team.given(change={"a.py": code}).review("deep")
    assert len(requests_for(team.model, "investigator")) == 12


async def test_lenses_keep_to_the_operators_limit_on_subagents(team):
    alone = threading.Lock()
    overlaps = []

    def reviewer(request):
        overlaps.append(alone.locked())
        with alone:
            team.model.released.wait(0.03)
        return diligent(request)

    team.model.script = script_by_role(reviewer=reviewer)
    await team.given().review("deep", limits=Limits(subagents=1))
    assert overlaps == [False] * 4


async def test_the_estimate_grows_with_depth_and_its_token_is_for_one_depth(team):
    team.given()
    quick, standard, deep = [(await team.review(depth)).estimate for depth in ("quick", "standard", "deep")]
    assert quick.estimated_tokens < standard.estimated_tokens < deep.estimated_tokens
    assert standard.ceiling < deep.ceiling
    assert len({quick.token, standard.token, deep.token}) == 3


async def test_a_deep_review_asks_at_a_quarter_of_the_size(team):
    team.given(change={f"notes/{number}.txt": "A note.\n" for number in range(10)})
    deep = await team.review("deep")
    assert (deep.status, deep.estimate.exceeded) == ("needs_confirmation", ("11 files (limit 10)",))
    assert team.model.requests == []
    assert (await team.review("standard")).status == "complete"


async def test_roles_that_never_stop_reading_stay_under_the_ceiling(team):
    def reading(request):
        if "read_file" not in request.tools:
            return diligent(request)
        return [call("read_file", path="long.txt", start=request.round), *diligent(request)[:-1]]

    team.model.script = script_by_role(
        planner=[dispatch(task(), task())], explorer=reading, reviewer=reading, investigator=reading
    )
    team.given({"long.txt": ("word " * 30 + "\n") * 300})
    report = await team.review("deep", limits=Limits(review_tokens=250_000))
    assert requests_for(team.model, "explorer") and requests_for(team.model, "investigator")
    assert report.estimate.ceiling / 3 < report.usage.tokens <= report.estimate.ceiling <= 250_000
