import pytest

from reviewers.checks.results import Hint
from reviewers.checks.run import GRAPH_CHECKS
from reviewers.findings.finding import Candidate


@pytest.fixture
def checked(graph_of):
    """`checked(before, after)` is the findings and the hints of the checks that use the graph."""

    def run(before, after):
        graph = graph_of(before, after)
        results = [result for check in GRAPH_CHECKS.values() for result in check(graph)]
        findings = [result for result in results if isinstance(result, Candidate)]
        hints = [result for result in results if isinstance(result, Hint)]
        return findings, hints

    return run
