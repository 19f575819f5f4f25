from reviewers.findings.anchor import find_quote, pin
from reviewers.findings.finding import Candidate
from reviewers.findings.suggestions import with_suggestion


def test_only_a_suggestion_that_applies_cleanly_is_committable(change_of):
    change = change_of({}, {"a.py": "def f(a):\n\treturn g(a)\n"})

    def suggest(quote, suggestion):
        anchor = find_quote(change, "a.py", quote)
        found = pin(Candidate("a.py", "RIGHT", 0, 0, "high", "", "", "model"), change, anchor)
        found = with_suggestion(found, change, quote, suggestion, anchor.whole)
        return found.suggestion if found.committable else None

    assert suggest("\treturn g(a)", "\treturn g(1)") == "\treturn g(1)"
    assert suggest("return g(a)", "if a:\n\treturn 1") == "\tif a:\n\t\treturn 1"
    assert suggest("\treturn g(a)", "\treturn g(a") is None
    assert suggest("\treturn g(a)", "    return g(1)") is None
    assert suggest("\treturn g(a)", "\treturn return 1 +") is None
    assert suggest("\treturn g(a)", "\treturn g(a)") is None
    assert suggest("g(a)", "g(1)") is None
