"""The code in the repositories: every line is unique, and its defects can be told from its text."""

import re
import string

SEVERITIES = ("noise", "low", "medium", "high", "critical")
MEDIUM = SEVERITIES.index("medium")

RULES = ".github/linepin.yml"
BROKEN_RULES = "fail_on: [\n"
SKIP_LABEL = "wip"
GATE_FILES = 3
LOCK_FILE = "go.sum"
VENDOR_MANIFEST = {"vendor/modules.txt": "# example.com/lib v1.0.0\n"}
LIVE_FOLDERS = ("src", "shop/vendor")  # nothing on the base says that the second is vendored
EXEMPT_FOLDERS = ("vendor", "ignored")

CONFLICT = "Unresolved merge conflict"
BAD_YAML = "Invalid YAML"
_VERBS = {"medium": "stalls", "high": "crashes", "critical": "corrupts"}
DEFECT_TITLE = re.compile(rf"\b[a-z]{{10}} (?:stalls|crashes|corrupts|injects)\b|{CONFLICT}|{BAD_YAML}")
_PLANTED = re.compile(r"(CALL|QUERY) (\w+); -- BUG (\w+)")


def rules(fail_on, max_comments):
    return (
        f"fail_on: {fail_on}\nmax_comments: {max_comments}\nignore: [ignored/]\n"
        f"gate: {{files: {GATE_FILES}}}\nauto_review: {{ignore_labels: [{SKIP_LABEL}]}}\n"
    )


def is_exempt(path):
    return path == LOCK_FILE or path.split("/")[0] in EXEMPT_FOLDERS


def word(random):
    return "".join(random.choices(string.ascii_lowercase, k=10))


def clean_line(random):
    return f"SELECT {word(random)};"


def flawed_lines(random):
    """A defect. A query is only slow while the line above escapes it, and an injection without that."""
    name = word(random)
    if random.random() < 0.3:
        return [f"ESCAPE {name};", f"QUERY {name}; -- BUG medium"]
    return [f"CALL {name}; -- BUG {random.choice(list(_VERBS))}"]


def guard_of(line):
    return f"ESCAPE {_PLANTED.fullmatch(line)[2]};"


def conflict_lines(random):
    return [f"{'<' * 7} {word(random)}", clean_line(random), "=" * 7, f"{'>' * 7} {word(random)}"]


def is_marker(line):
    return line.startswith(("<" * 7, "=" * 7, ">" * 7))


def defects_in(lines):
    """The severity and the line of each planted defect, by its title."""
    defects = {}
    for line in lines:
        if planted := _PLANTED.fullmatch(line):
            statement, name, severity = planted.groups()
            defects[f"{name} {_VERBS[severity]}"] = (severity, line)
            if statement == "QUERY" and guard_of(line) not in lines:
                defects[f"{name} injects"] = ("critical", line)
    return defects


def has_line_of(title, lines):
    """Whether the line that a finding quoted is among these, be it still a defect or not."""
    if title == CONFLICT:
        return any(map(is_marker, lines))
    if title == BAD_YAML:
        return BROKEN_RULES.strip() in lines
    name = title.split()[0]  # the severity stands in a comment, and editing a comment fixes nothing
    return any(planted[2] == name for planted in map(_PLANTED.fullmatch, lines) if planted)


def files_at(repo, sha):
    """The lines of every file in a commit, by path."""
    rows = (row.split("\t") for row in repo.git.ask("ls-tree", "-r", sha).decode().splitlines())
    return {path: repo.git.blob(entry.split()[2]).decode().splitlines() for entry, path in rows}


def text_of(lines):
    return "".join(f"{line}\n" for line in lines)
