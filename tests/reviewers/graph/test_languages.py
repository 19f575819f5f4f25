"""What must work in every language, tried on each one's project in samples.py."""

import pytest

from reviewers.graph.evidence import gather_evidence
from reviewers.graph.impact import impact_plan
from reviewers.graph.syntax.parsing import parses
from tests.reviewers.graph.samples import PROJECTS

every_language = pytest.mark.parametrize("language", PROJECTS)


@every_language
def test_a_changed_signature_is_a_risk_and_its_caller_is_evidence(graph_of, language):
    project = PROJECTS[language]
    graph = graph_of(project.files, project.edited(project.parameter, project.more_parameters))

    plan = impact_plan(graph)
    evidence = gather_evidence(graph, plan, graph.change.reviewable, budget_tokens=1000)

    [impact] = plan
    assert impact.symbol.endswith("fetch_user")
    assert impact.why == ("signature changed",)
    assert impact.related == (project.caller,)
    [why] = [snippet.why for snippet in evidence if snippet.path == project.caller]
    if language in ("c", "cpp", "csharp", "ruby"):
        assert why == "calls fetch_user (matched by name only)"
    else:
        assert why == "calls fetch_user"


@every_language
def test_a_new_call_brings_the_definition(graph_of, language):
    project = PROJECTS[language]
    graph = graph_of(project.files, {project.caller: project.call.replace("(7)", "(8)")})

    evidence = gather_evidence(graph, (), graph.change.reviewable, budget_tokens=1000)

    library = graph.change.lines(project.library)
    snippets = [snippet for snippet in evidence if snippet.path == project.library]
    shown = [line for snippet in snippets for line in library[snippet.start - 1 : snippet.end]]
    assert any("id + 1" in line for line in shown)


@every_language
def test_parses_tells_whole_code_from_broken(language):
    project = PROJECTS[language]
    assert parses(project.library, project.definition.encode()) is True
    assert parses(project.library, project.definition.replace(")", "", 1).encode()) is False


def test_parses_has_no_opinion_without_a_grammar():
    assert parses("notes.zig", b"fn (") is None
