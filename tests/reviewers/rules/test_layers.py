from reviewers.base.config import DEFAULT_GATE
from reviewers.rules.layers import combine_rules, is_meant_as_rules
from reviewers.rules.parse import parse_rules


def test_near_misses_of_the_name_are_told_from_other_files():
    near = [
        ".linepin.yml",
        "linepin.yaml",
        ".github/Linepin.yml",
        ".github/linpin.yml",
        ".github/linepin.json",
    ]
    other = [".github/workflows/linepin.yml", ".github/labeler.yml", ".github/pipeline.yml", "linepin.py"]
    assert [path for path in near + other if is_meant_as_rules(path)] == near


def test_layers_win_key_by_key_but_never_over_the_operator():
    organisation = parse_rules("organisation", b"depth: quick\ngate: {files: 5, lines: 50}")
    own = parse_rules("own", b"gate: {files: 9, commits: 9999}\nmax_comments: 500")

    effective = combine_rules([organisation, own], DEFAULT_GATE)

    assert effective.settings["gate.files"] == (9, "own")
    assert effective.settings["gate.lines"] == (50, "organisation")
    assert (effective.gate.commits, effective.rules.max_comments) == (DEFAULT_GATE.commits, 20)
    assert effective.rules.depth == "quick"
