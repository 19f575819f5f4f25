import pytest

from tests.reviewers.graph.samples import PROJECTS

UNPROVED = {
    "text in JSX": ({}, {"a.jsx": "const a = <p>1) this & that :)</p>;\n"}),
    "a file that never parsed": ({"a.js": "f(1;\n"}, {"a.js": "f(2;\n"}),
    "a fixture": ({}, {"tests/fixtures/a.js": "f(2;\n"}),
    "syntax that the grammar may lack": ({}, {"a.ts": "let a = b |> c(%);\n"}),
}


@pytest.mark.parametrize("language", ["javascript", "typescript", "go", "rust", "java", "php"])
def test_a_new_syntax_error_is_pinned_to_the_changed_line(checked, language):
    project = PROJECTS[language]
    [finding], _ = checked({project.library: project.definition}, project.edited("id + 1", "id + (1"))
    assert finding.origin == "check:syntax"
    assert "id + (1" in finding.code


@pytest.mark.parametrize("case", UNPROVED)
def test_nothing_is_claimed_without_proof(checked, case):
    findings, _ = checked(*UNPROVED[case])
    assert findings == []
