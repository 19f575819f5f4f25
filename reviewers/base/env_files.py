"""Showing what a key or env file runs, and none of the values that it holds.

The scanner knows only some secrets, so here the default is reversed: all is masked unless it is code.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewers.base.secrets import MASK, mask
from reviewers.base.text import split_lines

_PROGRAM = r"""(?:
    curl | wget | nc | ssh | scp | git | (?:ba|z|da)?sh | eval | exec | source | sudo | env | rm | cp | mv
    | cat | echo | printf | chmod | trap | alias | python[\d.]* | node | npx | npm | perl | ruby | php | make
    | docker | powershell | pwsh | \. | (?:\.{1,2}|~|/bin|/usr|/tmp)/[\w./-]+
)"""
# Signs of code that a password or a passphrase is unlikely to hold.
_CODE = re.compile(
    rf"""
      \$\((?: [a-z_./][\w./-]*+ (?:\s|\)) | \s ) | `{_PROGRAM}[\s`] | \s(?:\|\|?|&&)\s
    | (?: ^\s*+ | [;|&]\s*+ | (?<=\S)\ (?!env|make|cat|echo) ) ["']? {_PROGRAM} \s+ [^\s=:]
    | (?: ^\s*+ | [;|&\s] ) ["']? \.{{1,2}}/[\w./-]+\.(?:sh|py|js|rb|pl)\b | \|(?:ba)?sh\b
    | (?: ^\s*+ | \s ) [a-z_][\w.]{{2,}}+ \( (?: ["')] | [a-z_]\w*+ [(,.)] )
    """,
    re.VERBOSE,
)
_STARTS_WITH_PROGRAM = re.compile(rf"""["']? {_PROGRAM} \s+ [^\s#]""", re.VERBOSE)
_STATEMENT = re.compile(r"\#!/|<\?php|(import|from|def|class|function|const|require|if|for|while) [^\s=:]")
_CONFLICT_MARKER = re.compile(r"(<{7}|={7}|>{7})( |\r?$)")
_COMMENT = re.compile(r"\s*+(#(?!!/)|;|// )")
_ASSIGNMENT = re.compile(
    r"""\s*+ (?:-\ )? (?: (?:export|set|declare|local|readonly|const|let|var) \s++ (?:-\w+\s++)? )?
    (?P<name> (?: // [\w.:/@-]++ | ["']? [\w$@.][\w.:@-]*? ["']? ) ) (?: [\ \t]*+=(?!=)[\ \t]*+ | :[\ \t]++ )
    (?=\S)""",
    re.VERBOSE,
)
# Settings that decide what runs, or where it comes from.
_RUNS_CODE = re.compile(
    r"""(?:^|[_:.-]) (?:
        \w*path | preload | insert_libraries | bash_env | \w*startup | command | cmd | shell | process | run
        | (?:node|java|tool|maven|gradle)[_-]opt(?:ion)?s | (?:ruby|perl5)opt | goflags | \w*proxy | registry
        | repository | index[_-]url | scripts? | strict-ssl | reject_unauthorized | editor | pager | askpass
    ) ["']? $ | ^git$""",
    re.VERBOSE | re.IGNORECASE,
)
_SECRET_NAME = r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth)"
_QUOTED = r""" "[^"$`]*+" | '[^']*+' """
_VALUE = rf"""(?: {_QUOTED} | [^\s"'$`;|&()<>]{{1,500}}+ )"""
_FIRST_VALUE = re.compile(r"""(?:"(?:\\.|[^"\\])*+"|'[^']*+'|[^\s;|&"'])*+""")
_END_OF_VALUE = re.compile(r"""[\s;]*+$|["']""")
_UNCLOSED_QUOTE = re.compile(r""""(?:\\.|[^"\\])*+\\?$|'[^']*+$""")
_SUBSTITUTION = re.compile(r"(\$\(.*\)|\$\(.*|`.*`|\$\{?[A-Z_]{3,}\b\}?)")
# Where a command takes a literal value. Each pattern's first group stays, and its second is masked.
_LITERALS_IN_CODE = [
    re.compile(pattern, re.VERBOSE | re.IGNORECASE)
    for pattern in (
        r"(://) ([^\s/@$`]++) (?=@)",
        r"(\$\{\w++ :?[-=]) ([^}$`]++)",
        r"(\b(?:bearer|basic)\s++) ([^\s\"'$`]++)",
        rf"({_SECRET_NAME} [\"']? \]? (?: \s*+[=:]\s*+ | \s++(?![-=]) )) ({_VALUE}) (?![(\w])",
        rf"((?<![\w-]) (?-i:[A-Z_][A-Z0-9_]*+) = | [?&]\w++= | \bsetenv\s++\w++\s++) ({_VALUE})",
        rf"((?<!mkdir)\s-p\s*+ | \s(?:-u|--user)[\s=]++ | \blogin\s++(?!-)) ({_VALUE})",
        rf"(\b(?:echo|printf)\s++(?:-n\s++)?) ({_VALUE}) (?= \s*+ [|>] )",
        rf"(\breturn\s++ | \w\s?=\s?) ({_QUOTED})",
        r"(\s\#\s*+) (\S.*)",
    )
]
_WORD = re.compile(r"(?<![\w$+!@#%^*-])[\w+!@#%^*-]{7,}+(?![(.])")
_ORDINARY_WORD = re.compile(r"\D+|[\d_-]+|--.*|python\d+|sha\d+sum|ed25519|[a-z_-]+(32|64)")


class MaskedLine(NamedTuple):
    text: str
    is_code: bool  # false for a value, a comment or key material


def mask_values(path: str, text: str) -> list[MaskedLine]:
    """The lines of a key or env file, with every literal value masked."""
    lines = split_lines(mask(text).replace("\0", "").removeprefix("\ufeff"))
    is_script = path.lower().endswith(".envrc") or any(map(_is_statement, lines))
    return list(_mask_lines(lines, is_script=is_script))


def _is_statement(line: str) -> bool:
    """Whether a line is plainly a command or a program's statement, and not a setting or a comment."""
    if _COMMENT.match(line) or _ASSIGNMENT.match(line):
        return False
    return bool(_STATEMENT.match(line) or _CODE.search(line))


def _mask_lines(lines: list[str], *, is_script: bool) -> Iterator[MaskedLine]:
    open_quote = ""  # of a value that goes on over several lines
    for line in lines:
        if _CONFLICT_MARKER.match(line):
            yield MaskedLine(line, is_code=False)
        elif open_quote:
            yield _mask_unless_code(line)
            open_quote = "" if open_quote in line else open_quote
        elif comment := _COMMENT.match(line):
            is_comment = comment[1] == "#" or not is_script
            yield MaskedLine(f"{comment[0]}{MASK}", is_code=False) if is_comment else _as_code(line)
        elif assignment := _ASSIGNMENT.match(line):
            value = line[assignment.end() :]
            shown = _mask_value(assignment["name"], value, is_script=is_script)
            yield shown._replace(text=assignment[0] + shown.text)
            open_quote = value[0] if _UNCLOSED_QUOTE.match(value) else ""
        elif is_script and line.strip() not in ("", MASK):
            yield _as_code(line)
        else:
            yield _mask_unless_code(line)


def _mask_value(name: str, value: str, *, is_script: bool) -> MaskedLine:
    """Mask what is assigned, but for the commands in it or after it."""
    if _RUNS_CODE.search(name):
        return _as_code(value)
    first = _FIRST_VALUE.match(value)
    assert first
    rest = value[first.end() :]
    if "$(" in first[0] or "`" in first[0]:
        return _mask_around_substitutions(value)
    if _CODE.search(first[0]) or _STARTS_WITH_PROGRAM.match(value):
        return _as_code(value)
    # To a shell the rest is another command, where an env file's reader takes it for more of the value.
    runs_on = _CODE.search(value) or (is_script and not _END_OF_VALUE.match(rest))
    if runs_on and not rest.lstrip().startswith("#"):
        return MaskedLine(MASK + _as_code(rest).text, is_code=True)
    return MaskedLine(MASK, is_code=False)


def _mask_around_substitutions(value: str) -> MaskedLine:
    if not _CODE.search(value):
        return MaskedLine(MASK, is_code=False)
    literal, *parts = _SUBSTITUTION.split(value)  # literal, code, literal...
    shown = _mask_unless_code(literal).text
    for code, literal in zip(parts[::2], parts[1::2], strict=True):
        shown += _as_code(code).text + _mask_unless_code(literal).text
    return MaskedLine(shown, is_code=True)


def _mask_unless_code(text: str) -> MaskedLine:
    if _CODE.search(text):
        return _as_code(text)
    return MaskedLine(MASK if text.strip("\"' \t\r") else text, is_code=False)


def _as_code(code: str) -> MaskedLine:
    """Show code, without the arguments that may be secrets."""
    for pattern in _LITERALS_IN_CODE:
        code = pattern.sub(_mask_literal, code)
    return MaskedLine(_WORD.sub(_mask_random_word, code), is_code=True)


def _mask_literal(match: re.Match[str]) -> str:
    return match[0] if _CODE.search(match[2]) else match[1] + MASK


def _mask_random_word(word: re.Match[str]) -> str:
    return word[0] if _ORDINARY_WORD.fullmatch(word[0]) else MASK
