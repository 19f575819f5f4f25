"""What a review records for the panel, and how it saves that."""

import asyncio

from reviewers.agent.events import PhaseStarted
from reviewers.review import recording
from reviewers.review.finding_excerpts import make_excerpts
from tests.bot.panel.records import a_finding


def test_a_finding_keeps_the_rows_around_it_unless_its_code_has_gone(change_of):
    lines = [f"line {n}" for n in range(1, 41)]
    change = change_of({"a.py": "\n".join(lines)}, {"a.py": "\n".join([*lines[:4], "new", *lines[5:]])})

    def rows(line, code, side="RIGHT"):
        excerpts = make_excerpts(change, [a_finding(start_line=line, line=line, code=code, side=side)])
        return [row.kind + row.text for excerpt in excerpts for row in excerpt.rows]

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
    outages = [ConnectionError()]
    stored = asyncio.Queue()

    class Log:
        async def save(self, run, events):
            if outages:
                raise outages.pop()
            stored.put_nowait([event for _, event in events])

    async with asyncio.timeout(30), recording.Recorder(recording.Run("a/b", "all"), Log()) as recorder:
        recorder(PhaseStarted("review"))
        assert await stored.get() == [PhaseStarted("review")]
