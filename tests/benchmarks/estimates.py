"""How near the estimate comes to the real cost, over a repository's latest commits.

    python -m tests.benchmarks.estimates PATH... [--commits 45] [--seed 0] [--no-cache]

Each repository starts with an empty database, and its first five reviews are not scored.
"""

import argparse
import io
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from dataclasses import replace
from unittest.mock import patch

from bot.cli import main as linepin
from tests.benchmarks.interfaces import NO_GATE
from tests.fakes.model import FakeModel, call, completion, diligent, finding, finish
from tests.process import clean_environment

UNSCORED = 5
# Weights that match a real model on real changes: 3.2 lookups a review, 2.8 serial calls and never more
# than 4, and something for the verifier in 50 reviews of 51.
ROUNDS_OF_LOOKUPS = {0: 40, 1: 40, 2: 20}
FINDINGS = {0: 10, 1: 30, 2: 35, 3: 15, 4: 10}
ADDED_LINE = re.compile(r"^(\d+)\+(.*?(\w{5,}).*)$", re.MULTILINE)


def varying_model(seed, reasoning_tokens, *, caches=True):
    """A script whose lookups and findings are drawn for each unit, whatever its size."""

    def script(request):
        calls = _review(request, seed) if "report_finding" in request.tools else diligent(request)
        answer = completion(request, calls)
        answer.body["usage"]["completion_tokens"] += reasoning_tokens
        answer.body["usage"]["total_tokens"] += reasoning_tokens
        if caches:
            answer.body["usage"]["prompt_tokens_details"] = {"cached_tokens": _tokens_sent_before(request)}
        return answer

    return script


def _tokens_sent_before(request):
    """The size of the conversation's previous request, which hosted providers charge less for."""
    replies = [index for index, message in enumerate(request.messages) if message["role"] == "assistant"]
    if not replies:
        return 0
    return replace(request, body=request.body | {"messages": request.messages[: replies[-1]]}).tokens


def _review(request, seed):
    added = [(path, line) for path, diff in request.diffs.items() for line in ADDED_LINE.finditer(diff)]
    if not added:
        return [finish()]
    for_unit = random.Random(f"{seed} {request.section('diff')}")
    if request.round <= _draw(for_unit, ROUNDS_OF_LOOKUPS):
        for_round = random.Random(for_unit.random() + request.round)
        return [_lookup(for_round, *for_round.choice(added)) for _ in range(for_round.randint(2, 6))]
    findings = [
        finding(path, line[2], title=f"Misuses {line[3]}", body="It goes wrong. " * 12, line=int(line[1]))
        for path, line in for_unit.choices(added, k=_draw(for_unit, FINDINGS))
    ]
    remarks = for_unit.choices(added, k=for_unit.randint(0, 3))
    return [
        *findings,
        finish(remarks=[f"{path}:{line[1]} {'Could be clearer. ' * 4}" for path, line in remarks]),
    ]


def _lookup(chance, path, line):
    start = max(1, int(line[1]) - 40)
    lookups = [
        call("read_file", path=path, start=start, end=start + chance.randint(40, 250)),
        call("search", pattern=line[3]),
        call("read_symbol", name=line[3]),
    ]
    return chance.choices(lookups, weights=[62, 50, 49])[0]


def _draw(chance, weights):
    return chance.choices(list(weights), list(weights.values()))[0]


def is_near(report):
    return 0.5 <= report["usage"]["cost"] / report["estimate"]["cost"] <= 2


def review_history(path, commits, script):
    """Yield the JSON report of each commit that needed a model, the oldest first."""
    listing = ["git", "-C", path, "rev-list", "--no-merges", "--reverse", f"-{commits}", "HEAD"]
    with FakeModel() as model, tempfile.TemporaryDirectory() as data, chdir(path):
        model.script = script
        settings = clean_environment() | model.environment | NO_GATE | {"LINEPIN_DATA_DIR": data}
        for commit in subprocess.check_output(listing, text=True).split():
            command = ["linepin", "review", "--commit", commit, "--full", "--format", "json"]
            with (
                patch.dict(os.environ, settings, clear=True),
                patch.object(sys, "argv", command),
                redirect_stdout(io.StringIO()) as output,
            ):
                linepin()
            report = json.loads(output.getvalue())
            if report["usage"]["calls"]:
                yield report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=os.path.abspath)
    parser.add_argument("--commits", type=int, default=45)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-cache", action="store_true", help="charge resent input in full")
    arguments = parser.parse_args()
    for path in arguments.paths:
        for reasoning_tokens in (0, 6000):
            script = varying_model(arguments.seed, reasoning_tokens, caches=not arguments.no_cache)
            reports = list(review_history(path, arguments.commits, script))[UNSCORED:]
            lines = [report["size"]["lines"] for report in reports]
            calls = sum(report["usage"]["calls"] for report in reports) / len(reports)
            print(
                f"{path}, reasoning {reasoning_tokens}: {sum(map(is_near, reports))} of {len(reports)} "
                f"within a factor of two ({min(lines)} to {max(lines)} lines, {calls:.1f} calls a review)",
                flush=True,
            )


if __name__ == "__main__":
    main()
