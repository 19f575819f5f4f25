"""A seeded state machine: whatever people do, and however GitHub delivers it, three things never happen."""

import random
import re
from collections import Counter

import pytest

from tests.scenarios.support import (
    RULES,
    rewording,
    say,
    status,
    token_in,
)

GATE = 2
STEPS = 14
PATHS = [f"{name}.py" for name in "abcde"]
PASSING = ("success", "neutral", "skipped")


class Machine:
    def __init__(self, world, seed):
        self.world = world
        self.random = random.Random(seed)
        self.files = {"a.py": [self.line()]}
        self.pull = world.open_pull(self.texts(self.files), {RULES: f"gate: {{files: {GATE}}}"})
        self.late = []  # deliveries held back until the next step
        self.read = set()  # lines that the model was shown
        self.tokens = {}  # the head that each token was shown for
        self.confirmed = set()  # heads

    def line(self):
        name = f"n{self.random.getrandbits(64):x}"
        return f"{name} = 1  # BUG high: {name}" if self.random.random() < 0.5 else f"{name} = 1"

    def texts(self, paths):
        return {path: "".join(f"{line}\n" for line in self.files[path]) for path in paths}

    def edits(self):
        paths = self.random.sample(PATHS, self.random.choice([1, 1, 2, 4]))
        for path in paths:
            rows = self.files.setdefault(path, [])
            if rows and self.random.random() < 0.4:
                rows.pop(self.random.randrange(len(rows)))
            rows.insert(self.random.randint(0, len(rows)), self.line())
        return self.texts(paths)

    def push(self):
        self.pull.push(self.edits())

    def force_push(self):
        self.pull.force_push(self.edits())

    def rebase(self):
        self.pull.repo.commit({"theirs.txt": self.line()})
        self.pull.rebase()

    def command(self):
        words = self.random.choice(["", "full", "a.py", "cancel", "pause"])
        self.pull.comment(f"/review {words}")

    def resume(self):
        self.pull.comment("/review resume")

    def confirm(self):
        shown = list(self.tokens)
        mostly_the_latest = shown[-1:] * 3 + shown[:1]
        token = self.random.choice(mostly_the_latest or ["unknown-token"])
        by = self.random.choice(["maintainer"] * 3 + ["stranger"])
        if by == "maintainer":
            self.confirmed.add(self.tokens.get(token))
        self.pull.comment(f"/review confirm {token}", by=by)

    def step(self):
        actions = [self.push, self.force_push, self.rebase, self.command, self.command, self.confirm]
        # People answer what they see; without that, a run spends its life gated or paused.
        title = self.pull.check.title if self.pull.check else ""
        if "confirmation" in title:
            actions += [self.confirm] * 15
        if title == "Paused":
            actions += [self.resume] * 8
        with self.world.github.holding() as held:
            for action in self.random.choices(actions, k=self.random.randint(1, 2)):
                action()
        due = [*self.late, *held]
        self.random.shuffle(due)
        self.late = [due.pop()] if self.random.random() < 0.3 else []
        for delivery in due:
            self.world.github.redeliver(delivery)
            if self.random.random() < 0.3:
                self.world.github.redeliver(delivery)
        self.world.settle()

    def check(self):
        pull = self.pull
        requests = self.world.model.requests
        for request in requests:
            assert len(request.diffs) <= GATE or pull.head in self.confirmed, "a large review unconfirmed"
            self.read.update(re.findall(r"^\d+\+(.*)$", request.section("diff"), re.MULTILINE))
        requests.clear()

        threads = Counter(re.search(r"\bn[0-9a-f]{8,}", thread.body)[0] for thread in pull.threads)
        assert set(threads.values()) <= {1}, "two threads for one finding"

        assert all(run.conclusion for run in pull.checks)
        lines = {line for rows in self.files.values() for line in rows}
        if pull.check and pull.check.conclusion in PASSING:
            assert lines <= self.read, "a passing check on unread code"
            bugs = sum("BUG" in line for line in lines)
            assert pull.check.title.startswith(f"{bugs} open defect" if bugs else "No defects")
        elif pull.check and "/review confirm" in status(pull):
            self.tokens[token_in(status(pull))] = pull.head

    def finish(self):
        """From any state, a maintainer gets a whole review in two commands."""
        say(self.world, self.pull, "/review resume")
        self.check()
        if self.pull.check.conclusion not in PASSING:
            self.confirmed.add(self.pull.head)
            say(self.world, self.pull, f"/review confirm {token_in(status(self.pull))}")
            self.check()
        assert self.pull.check.conclusion in PASSING


@pytest.mark.parametrize("seed", [1, 2])
def test_no_second_thread_no_unconfirmed_spending_and_no_pass_on_unread_code(world, seed):
    world.model.script = rewording
    machine = Machine(world, seed)
    for _ in range(STEPS):
        machine.check()
        machine.step()
    machine.finish()
    assert machine.tokens, "the run never met the gate"
    assert len(machine.pull.reviews) > 1, "the run never posted twice"
