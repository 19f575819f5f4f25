"""Linepin's interfaces. Each function yields rows of a name and a cost."""

from functools import partial

from tests.benchmarks.load import cpu_seconds
from tests.benchmarks.stopwatch import median, run
from tests.process import LINEPIN, clean_environment, wait_for

NO_GATE = {f"LINEPIN_GATE_{limit}": str(10**9) for limit in ("FILES", "LINES", "BYTES", "COMMITS")}
WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # as an installed program has it


class CommandLine:
    def __init__(self, stopwatch, folder):
        self._stopwatch = stopwatch
        self._folder = folder
        settings = stopwatch.model.environment | NO_GATE | {"LINEPIN_DATA_DIR": str(folder / "data")}
        self._environment = clean_environment() | WITH_BYTECODE | settings

    def warm_up(self, checkout):
        """Makes the database and the bytecode."""
        run([LINEPIN, "review", "--base", "base"], checkout.path, self._environment)

    def help(self):
        yield "--help", self._time(self._folder, "--help")

    def branch(self, checkout):
        yield from self._reviews(checkout, "--base", "base")

    def uncommitted(self, checkout):
        checkout.git("switch", "-q", "--detach")
        checkout.git("reset", "-q", "--soft", "base")
        yield from self._reviews(checkout, "--staged")
        checkout.git("reset", "-q")
        yield from self._reviews(checkout)
        checkout.git("switch", "-qf", "pr")

    def _reviews(self, checkout, *scope):
        name = " ".join(["review", *scope[:1]])
        review = ("review", *scope, "--full", "--fail-on", "never")
        yield f"{name}, no model", self._time(checkout.path, *review, "--model", "none")
        yield name, self._time(checkout.path, *review)

    def _time(self, folder, *arguments):
        return self._stopwatch.time_commands([[LINEPIN, *arguments]], folder, self._environment)


def app(stopwatch, server, change):
    lives = [dict(life_of_a_pull(stopwatch, server, change)) for _ in range(stopwatch.runs)]
    return ((name, median([life[name] for life in lives])) for name in lives[0])


def life_of_a_pull(stopwatch, server, change):
    """Time each event from its delivery to its completed check run. The first one clones."""
    github = server.github

    def deliver(deliveries):
        for delivery in deliveries:
            github.redeliver(delivery)
        wait_for(lambda: stopwatch.model.requests and pull.check and pull.check.conclusion)

    def cost_of(deliveries):
        cost = stopwatch.time(partial(deliver, deliveries), partial(cpu_seconds, server.process.pid))
        assert pull.check.conclusion == "success", pull.check.title
        server.settle()
        return cost

    repo = github.create_repo(change.before)
    with github.holding() as held:
        pull = repo.open_pull(change.after)
    yield "App: opened", cost_of(held)
    with github.holding() as held:
        pull.push(change.push)
    yield "App: push of one file", cost_of(held)
    with github.holding() as held:
        pull.comment("/review full")
    yield "App: /review full", cost_of(held)
