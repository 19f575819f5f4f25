"""The stand-in model, and what a piece of work costs with it."""

import math
import resource
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

from tests.fakes.model import diligent


class Cost(NamedTuple):
    wall: float
    cpu: float
    first_request: float | None
    serial_calls: int
    calls: int
    tokens: int


class Stopwatch:
    def __init__(self, model, runs):
        self.model = model
        self.runs = runs

    def time(self, work, cpu_clock, script=diligent):
        answered = []

        def answer(request):
            answered.append(time.monotonic())
            return script(request)

        self.model.script = answer
        self.model.requests = []
        started = time.monotonic()
        cpu = cpu_clock()
        work()
        return Cost(
            time.monotonic() - started,
            cpu_clock() - cpu,
            min(answered) - self.model.latency - started if answered else None,
            serial_calls(answered, self.model.latency),
            len(answered),
            sum(request.tokens for request in self.model.requests),
        )

    def time_commands(self, commands, folder, environment, script=diligent):
        def work():
            for command in commands:
                run(command, folder, environment)

        return median([self.time(work, _cpu_of_ended_children, script) for _ in range(self.runs)])


def run(command, folder, environment):
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stdout}{done.stderr}")


def median(costs):
    columns = zip(*costs, strict=True)
    return Cost(*(None if None in column else statistics.median_low(column) for column in columns))


def serial_calls(answered, latency):
    """The longest chain of calls in which each is sent after the one before it was answered."""
    length = 0
    last = -math.inf
    for moment in sorted(answered):
        if moment - latency >= last:
            length = length + 1
            last = moment
    return length


def _cpu_of_ended_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
