from reviewers.checks.bidi import check_bidi
from tests.reviewers.checks.outcomes import by_path, outline

OVERRIDE = "\u202e"
ISOLATE = "\u2067"
EMBEDDING = "\u202b"
POP = "\u202c"
HEBREW = "\u05e9\u05dc\u05d5\u05dd"


def test_controls_are_judged_by_where_they_stand(change_of):
    files = {
        "override.js": f"let a;\n/* {OVERRIDE} {HEBREW} */\n",
        "isolate.py": f"'''{ISOLATE}''' ;return\n",
        "pasted.py": "path = '\u202aC:/'\n",
        "tests/test_names.py": f"name = '{OVERRIDE}'\n",
        "greeting.py": f"text = '{EMBEDDING}{HEBREW}{POP}'\n",
        "bundle.js": f"{'a;' * 2000}'{OVERRIDE}'\n",
        "install.md": f"run {OVERRIDE}this\n",
        "README.md": f"{EMBEDDING}{HEBREW}{POP}\n",
        "locales/he.json": f'{{"a": "{EMBEDDING}{HEBREW}{POP}"}}\n',
        "plain.py": f"text = '{HEBREW}\u200f'\n",
    }
    assert by_path(check_bidi(change_of({}, files))) == {
        "override.js": [(2, "high")],
        "isolate.py": [(1, "high")],
        "pasted.py": [(1, "low")],
        "tests/test_names.py": [(1, "low")],
        "greeting.py": ["hint"],
        "bundle.js": ["hint"],
        "install.md": ["hint"],
    }


def test_controls_on_an_edited_line_are_not_new(change_of):
    change = change_of({"a.py": f"a = '{OVERRIDE}'\n"}, {"a.py": f"b = '{OVERRIDE}'\n"})
    assert outline(check_bidi(change)) == []
