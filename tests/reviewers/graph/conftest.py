import pytest

from reviewers.checks import references, signatures, syntax
from reviewers.checks.results import Hint
from reviewers.findings.finding import Finding
from reviewers.graph.graph import Graph


@pytest.fixture
def graph_of(change_of):
    return lambda before, after: Graph(change_of(before, after))


@pytest.fixture
def checked(graph_of):
    """`checked(before, after)` is the findings and the leads of the checks that use the graph."""

    def run(before, after):
        graph = graph_of(before, after)
        results = [result for module in (references, signatures, syntax) for result in module.check(graph)]
        return [r for r in results if isinstance(r, Finding)], [r for r in results if isinstance(r, Hint)]

    return run
