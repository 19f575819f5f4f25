"""Ways for GitHub to fail."""

import re
from contextlib import contextmanager
from dataclasses import dataclass

from tests.fakes.github.messages import Response


@dataclass(frozen=True)
class Outage:
    calls: str  # a pattern for "METHOD path"
    status: int = 502
    spares: int = 0  # how many such calls succeed first
    is_stored: bool = False  # whether GitHub does the work, and fails only to say so

    @classmethod
    def draw(cls, random):
        return random.choice(
            [
                cls("."),
                cls(".", spares=random.randint(1, 12)),
                cls(r"GET .*/pulls/\d+$", spares=random.randint(0, 2)),
                cls("git-upload-pack|info/refs"),
                cls("check-runs", is_stored=random.random() < 0.5),
                cls("(POST|PATCH) .*/comments", is_stored=random.random() < 0.5),
                cls("POST .*/reviews", is_stored=True),
                cls("POST .*/reviews", status=422),
            ]
        )

    @contextmanager
    def afflicting(self, github):
        seen = 0

        def intercept(request, serve):
            nonlocal seen
            if not re.search(self.calls, f"{request.method} {request.path}"):
                return serve(request)
            seen += 1
            if seen <= self.spares:
                return serve(request)
            if self.is_stored:
                serve(request)
            return Response(self.status, {"message": "An outage"})

        healthy, github.traffic.interceptor = github.traffic.interceptor, intercept
        try:
            yield
        finally:
            github.traffic.interceptor = healthy
