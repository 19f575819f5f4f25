"""A model that finds every planted defect, and a verifier that disagrees, merges wrongly and fails."""

import re
from random import Random

from tests.fakes.model import call, finding, finish
from tests.scenarios.state_machine.sample_code import DEFECT_TITLE, SEVERITIES, defects_in, guard_of

_ROW = re.compile(r"^\d*([-+ ])(.*)$", re.MULTILINE)
_CANDIDATE = re.compile(rf"^\[(\d+)\] (\S+) \((\w+)\) ({DEFECT_TITLE.pattern})", re.MULTILINE)
_REPORTED_INJECTION = re.compile(r"^\[(\w+)\] \S+ \(\w+\) (\w+) injects", re.MULTILINE)


class ModelDown(Exception):
    pass


class UnreliableModel:
    """Answers requests, and tells the oracle what it was sent and what it said."""

    def __init__(self, seed, oracle):
        self.step = 0
        self.down = set()  # the roles that fail: "reviewer", "verifier"
        self.is_erratic = True
        self.meanwhile = None  # called once, during the next request
        self._seed = seed
        self._oracle = oracle

    def answer(self, request):
        role = "verifier" if "rule" in request.tools else "reviewer"
        number = int(re.search(r"Change (\d+)", request.section("description"))[1])
        record = self._oracle.record(number)
        if meanwhile := self.meanwhile:
            self.meanwhile = None
            meanwhile()
        if role in self.down or (role == "verifier" and self._happens(0.1, "failure", number)):
            raise ModelDown
        return self._verify(request, record) if role == "verifier" else self._review(request, record)

    def _review(self, request, record):
        reported = request.section("already_reported")
        record.note_request(len(request.diffs))
        calls = []
        visible = []
        for path, diff in request.diffs.items():
            rows = _ROW.findall(diff)
            record.read.update((path, sign, line) for sign, line in rows)
            before = [line for sign, line in rows if sign != "+"]
            after = [line for sign, line in rows if sign != "-"]
            visible += after
            for title, (severity, line) in defects_in(after).items():
                is_repeat = title in reported and self._random("repeat", title).random() < 0.6
                if title not in defects_in(before) and not is_repeat:
                    record.note_report(title, severity)
                    calls.append(finding(path, line, severity, title))

        escaped = {guard_of(line) for line in visible if line.startswith("QUERY")} & set(visible)
        fixed = [id for id, name in _REPORTED_INJECTION.findall(reported) if f"ESCAPE {name};" in escaped]
        return [*calls, finish(fixed=fixed)]

    def _verify(self, request, record):
        verdicts = {}
        places = {}
        for number, place, severity, title in _CANDIDATE.findall(request.section("candidates")):
            places[title] = place
            if self._happens(0.25, "disagreement", title):
                severity = self._random("severity", title).choice(SEVERITIES)
            verdicts[title] = {"id": int(number), "verdict": severity.replace("remark", "low")}
            verdicts[title]["distinct"] = title not in request.section("already_reported")

        merged_away = self._merge_wrongly(verdicts, places)
        for title, verdict in verdicts.items():
            record.note_ruling(title, None if title == merged_away else verdict["verdict"])
        return [call("rule", verdicts=list(verdicts.values()))]

    def _merge_wrongly(self, verdicts, places):
        """Now and then, call one of two different candidates a duplicate.

        Returns the one that Linepin cannot be blamed for dropping: the less severe, if they share a line.
        """
        titles = sorted(verdicts)
        if len(titles) < 2 or not self._happens(0.4, "merge", titles):
            return None
        duplicate, original = self._random("pair", titles).sample(titles, 2)
        if verdicts[duplicate]["verdict"] == verdicts[original]["verdict"]:
            return None
        verdicts[duplicate]["duplicate_of"] = verdicts[original]["id"]
        if places[duplicate] != places[original]:
            return None
        return min(duplicate, original, key=lambda title: SEVERITIES.index(verdicts[title]["verdict"]))

    def _happens(self, chance, *subject):
        return self.is_erratic and self._random(*subject).random() < chance

    def _random(self, *subject):
        """Requests come in no fixed order, so each draw has a seed of its own."""
        return Random(repr((self._seed, self.step, subject)))
