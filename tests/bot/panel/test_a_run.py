"""A run's page says what was recorded, and no more."""

import asyncio
from dataclasses import replace

import pytest

from reviewers.agent.events import (
    AgentEnded,
    AgentStarted,
    Found,
    GuardVerdict,
    PhaseStarted,
    RoundEnded,
    Spent,
    ToolUse,
    UnitEnded,
    UnitStarted,
)
from reviewers.findings.finding import Dropped
from reviewers.graph.impact import Impact
from reviewers.guard.situation import SourcedText
from reviewers.llm.model import Usage
from reviewers.review import recording
from reviewers.review.located import locate
from reviewers.review.report import FileOutcome
from tests.bot.panel.records import a_finding, a_run
from tests.bot.panel.visiting import words


@pytest.fixture(scope="module")
def writer(panel):
    return panel.writer()


@pytest.fixture
def repo(writer):
    return writer[0]


@pytest.fixture
def page_of(panel, writer):
    return lambda run, *events: writer[1].get(f"/runs/{panel.store(run, *events).id}").raise_for_status()


def reporting(run, **changes):
    return replace(run, report=replace(run.report, **changes))


def test_only_what_the_verifier_passed_is_shown_as_verified(repo, page_of):
    findings = [
        a_finding("passed"),
        a_finding("unruled", verified=False),
        a_finding("proved", origin="check:json"),
    ]
    page = page_of(reporting(a_run(repo, findings), dropped=(Dropped(a_finding(), "n is never zero"),)))

    assert "correctness verified" in words(page, "finding-passed")
    assert "not verified" in words(page, "finding-unruled")
    assert "found by the json check" in words(page, "finding-proved")
    assert "Dropped: n is never zero" in words(page, "dropped")
    assert "verified" not in words(page, "finding-proved") + words(page, "dropped")


def test_a_run_without_a_report_never_looks_clean(repo, page_of):
    failed = a_run(repo, None, outcome="failed")
    assert "Unknown: no review was finished" in words(page_of(failed, PhaseStarted("review")), "findings")

    page = page_of(failed, Found("unit 1", a_finding()))
    assert "candidate, no verdict recorded" in words(page, "findings")
    assert (
        "verified" not in words(page)
        and "Unknown" in words(page, "files")
        and "Unknown" in words(page, "plan")
    )


def test_the_gate_and_who_passed_it(repo, page_of):
    def large(**changes):
        run = a_run(repo, **changes)
        return words(page_of(reporting(run, quote=replace(run.report.quote, exceeded=("90 files",)))))

    assert "Nothing was reviewed: the change is large (90 files)" in large(outcome="needs_confirmation")
    assert "Asked for by ann Confirmed by bob" in large(requested_by="ann", confirmed_by="bob")
    assert "Confirmed by nobody: bob gave" in large(outcome="needs_confirmation", confirmed_by="bob")
    assert "Confirmed by unknown" in large(pull=None)
    assert "Confirmed by not needed" in words(page_of(a_run(repo)))


def test_files_come_unreviewed_first_with_the_plan(repo, page_of):
    files = (
        FileOutcome("a\n\u202e.py", "skipped", "generated"),
        FileOutcome("b.py", "not_reviewed", "timed out"),
    )
    plan = (Impact("half", "b.py", ("removed",), "nothing needs it", tuple(f"use{n}.py" for n in range(5))),)

    page = page_of(reporting(a_run(repo, outcome="incomplete"), files=files, plan=plan))

    assert words(page, "files").endswith("b.py not reviewed timed out a\\n\\u202e.py skipped generated")
    assert "half b.py removed Check that nothing needs it. use0.py" in words(page, "plan")
    assert "use4.py" in words(page, "plan") and "None in what was checked" in words(page, "findings")


def test_the_timeline_tells_each_subagents_work(repo, page_of):
    uses = (
        ToolUse("use_skill", '{"name": "sql"}', None, "skill sql"),
        ToolUse("use_skill", '{"name": "no"}', "No skill."),
    )
    page = page_of(
        a_run(repo),
        UnitStarted("unit 1", ("a.py",), "hard", "security", ("AGENTS.md",)),
        Spent("unit 1", Usage(1, 1500, cost=0.25, models=("big",))),
        RoundEnded("unit 1", 1, uses, "This is your last round."),
        UnitEnded("unit 1", "it timed out"),
        Spent("verifier", Usage(1, 10, cost=None)),
    )

    unit = words(page, "subagent-1")
    assert unit.startswith("unit 1 failed 1 refused 1 budget warning hard big") and "1 2 1.5k $0.25" in unit
    assert all(
        part in unit for part in ("it timed out", "hard: security", "last round", "Refused: No skill.")
    )
    assert words(page, "subagent-2").startswith("verifier unknown unknown 0 0 10 unknown")
    assert words(page, "guidance").endswith("AGENTS.md unit 1 skill sql unit 1")


def test_work_under_one_name_keeps_every_failure_and_ends_with_the_last(repo, page_of):
    start, passed = AgentStarted("guard", "capable", "big"), AgentEnded("guard", None)
    run = a_run(repo, None, outcome="running", finished_at=None)

    page = page_of(run, start, start, AgentEnded("guard", "it timed out"))
    assert words(page, "subagent-1").startswith("guard failed running capable")

    page = page_of(run, passed, start, passed)
    guard = words(page, "subagent-1")
    assert guard.startswith("guard failed capable") and "it timed out" in guard and "big" in guard
    assert page.text.count('<line class="span') == 2


def test_text_that_is_not_utf8_is_spelled_out_everywhere(repo, writer, page_of):
    odd = b"<b>\xff".decode(errors="surrogateescape")
    finding = a_finding(path=odd, title=odd, body=odd, code=odd, category=odd, suggestion=odd, rule=odd)
    run = reporting(
        replace(a_run(repo, [finding]), scope=odd, repository=odd),
        files=(FileOutcome(odd, "reviewed", odd),),
        dropped=(Dropped(finding, odd),),
        plan=(Impact(odd, odd, (odd,), odd, (odd,)),),
    )
    page = page_of(
        run,
        UnitStarted(odd, (odd,), "hard", odd, (odd,)),
        RoundEnded(odd, 1, (ToolUse(odd, odd, odd, odd),), None),
        AgentEnded(odd, odd),
        GuardVerdict(odd, "denied", "high", odd, False, (SourcedText("fact", odd),)),
    )

    for answer in (page, writer[1].get("/runs"), writer[1].get("/trends")):
        assert "&lt;b&gt;\\udcff" in answer.text and "<b>\\udcff" not in answer.text


def test_a_verdict_shows_its_own_sources_and_an_error_is_no_pass(repo, page_of):
    page = page_of(
        a_run(repo, None, outcome="done"),
        GuardVerdict(
            "write a.py", "held", "medium", "Not asked for.", True, (SourcedText("human", "fix it"),)
        ),
        GuardVerdict("write b.py", "error", "low", "it timed out", True, (SourcedText("parent", "edit b"),)),
    )

    held, error = words(page, "verdict-1"), words(page, "verdict-2")
    assert held.startswith("held write a.py medium risk") and held.endswith("source human fix it")
    assert error.startswith("not judged write b.py risk unknown blocked") and error.endswith(
        "source parent edit b"
    )


def test_a_finding_keeps_the_rows_around_it_unless_its_code_has_gone(change_of):
    lines = [f"line {n}" for n in range(1, 41)]
    change = change_of({"a.py": "\n".join(lines)}, {"a.py": "\n".join([*lines[:4], "new", *lines[5:]])})

    def rows(line, code, side="RIGHT"):
        found = locate(change, [a_finding(start_line=line, line=line, code=code, side=side)])
        return [row.kind + row.text for located in found for row in located.rows]

    assert rows(5, "new") == [" line 3", " line 4", "-line 5", "+new", " line 6", " line 7", " line 8"]
    assert rows(5, "line 5", "LEFT")[2:5] == [" line 4", "-line 5", "+new"]
    assert rows(40, "line 40") == [" line 37", " line 38", " line 39", " line 40"]
    assert rows(5, "line 5") == rows(5, "") == []


async def test_a_silent_run_goes_on_saving_itself(monkeypatch):
    monkeypatch.setattr(recording, "_FLUSH_SECONDS", 0.001)
    monkeypatch.setattr(recording, "_HEARTBEAT_SECONDS", 0.002)
    saved = asyncio.Queue()

    class Log:
        async def save(self, run, events):
            saved.put_nowait(run.outcome)

    async with asyncio.timeout(30), recording.Recorder(recording.Run("a/b", "all"), Log()):
        assert [await saved.get() for _ in range(3)] == ["running"] * 3


async def test_a_failed_save_loses_no_event_and_fails_no_review(monkeypatch):
    monkeypatch.setattr(recording, "_FLUSH_SECONDS", 0.001)
    outages, stored = [ConnectionError()], asyncio.Queue()

    class Log:
        async def save(self, run, events):
            if outages:
                raise outages.pop()
            stored.put_nowait([event for _, event in events])

    async with asyncio.timeout(30), recording.Recorder(recording.Run("a/b", "all"), Log()) as recorder:
        recorder(PhaseStarted("review"))
        assert await stored.get() == [PhaseStarted("review")]
