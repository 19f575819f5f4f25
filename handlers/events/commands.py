"""The fixed grammar of `/review`. Nothing in a comment can set an option or an address."""

import posixpath
import re
from difflib import get_close_matches

from markdown_it import MarkdownIt
from pydantic import BaseModel

HELP = {
    "": "review what has changed since the last review",
    "PATH...": "review only these files, folders or globs",
    "full": "review everything again",
    "quick": "one round on the fast model",
    "deep": "four lenses, and a verifier with tools for each finding",
    "confirm TOKEN": "go ahead with a large review, or a fix that was held",
    "cancel": "stop the running review",
    "pause": "stop reviewing pushes to this pull request",
    "resume": "review them again",
    "ask QUESTION": "ask about the change",
    "fix [instruction]": "fix the open defects, or in a thread that one",
    "dismiss [reason]": "in a finding's thread: close it until its code changes",
    "remember TEXT": "keep a convention for this repository",
    "forget [number or text]": "drop one",
    "config": "show each setting and where it came from",
    "help": "show this list",
}
VERBS = [usage.split()[0] for usage in HELP if usage[:1].islower()]
_OPTIONS = ("full", "quick", "standard", "deep")
_FREE_TEXT = ("ask", "fix", "dismiss", "remember", "forget")
_COMMAND = re.compile(r"\s*/(\w+)[.!?:,]*(?:\s+(.*))?", re.DOTALL)
_ARGUMENT = re.compile(r"""`([^`]+)`|"([^"]+)"|“([^”]+)”|'([^']+)'|((?:\\ |\S)+)""")
_TOKEN_WORD = re.compile(r"[a-z0-9][a-z0-9-]*")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
_NOT_PROSE = ("fence", "code_block", "html_block")
_markdown = MarkdownIt("commonmark").disable("inline")


class Command(BaseModel):
    verb: str  # one of VERBS, "review", or "mistyped"
    text: str = ""
    options: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


def parse_command(body: str) -> Command | None:
    """The first line that starts with the command, outside quotes and code blocks."""
    if "/r" not in body.lower():
        return None
    body = body.translate(_INVISIBLE).replace("\r\n", "\n").replace("\r", "\n")
    if span := re.fullmatch(r"\s*(`+|\*\*)([^`\n]+)\1\s*", body):
        body = span[2]
    blocks = (token.map for token in _markdown.parse(body) if token.type in _NOT_PROSE and token.map)
    quoted = {number for start, end in blocks for number in range(start, end)}
    lines = body.split("\n")
    for number, line in enumerate(lines):
        if number in quoted or not (match := _COMMAND.fullmatch(line.rstrip())):
            continue
        word = match[1].lower()
        if word == "review":
            return _read_arguments(match[2] or "", "\n".join(lines[number + 1 :]))
        if _is_slip_for_review(word):
            return Command(verb="mistyped")
    return None


def nearest_verb(word: str) -> str | None:
    return next(iter(get_close_matches(word.lower(), VERBS, n=1)), None)


def _read_arguments(line: str, below: str) -> Command:
    first, _, rest = " ".join(line.split()).partition(" ")
    verb = _keyword(first)
    if verb in _FREE_TEXT:
        return Command(verb=verb, text=f"{rest}\n{below}".strip())
    if verb == "confirm":
        return Command(verb=verb, text=_token(rest, below))
    if verb in VERBS and verb not in _OPTIONS:
        return Command(verb=verb)
    words = ["".join(groups[:4]) or _unquoted(groups[4]) for groups in _ARGUMENT.findall(line)]
    words = [word for word in words if word and _keyword(word) not in ("please", "again", "this")]
    options = tuple(_keyword(word) for word in words if _keyword(word) in _OPTIONS)
    paths = tuple(_from_root(word) for word in words if _keyword(word) not in _OPTIONS)
    return Command(verb="review", options=options, paths=paths[:100])


def _from_root(path: str) -> str:
    """As in a URL, `..` cannot climb above the root."""
    return posixpath.normpath("/" + path.replace("\\", "/")).lstrip("/") or "."


def _token(line: str, below: str) -> str:
    """The first word shaped like a token. Failing that the first word, so that the refusal can name it."""
    words = _TOKEN_WORD.findall(f"{line} {below}".lower())
    shaped = [word for word in words if len(word) >= 8 and not word.isalpha()]
    return next(iter(shaped or _TOKEN_WORD.findall(line.lower())), "")[:64]


def _unquoted(word: str) -> str:
    """Without the punctuation of the sentence around it."""
    return re.sub(r"(?<=\w)[.!]$|[,;]$", "", word.replace("\\ ", " "))


def _keyword(word: str) -> str:
    return word.lower().strip("`*_").removeprefix("--").rstrip(".!:,?")


def _is_slip_for_review(word: str) -> bool:
    """Swapped or missing letters only: `/preview` and `/reviewers` belong to other bots."""
    dropped_one = {"review"[:index] + "review"[index + 1 :] for index in range(1, 6)}
    return word.startswith("r") and (sorted(word) == sorted("review") or word in dropped_one)
