"""Tools that read the head snapshot."""

from collections import Counter

from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import Tool, ToolError
from reviewers.base.filetypes import is_prose, is_test
from reviewers.base.secrets import MASK
from reviewers.base.text import numbered, printable, shorten
from reviewers.git.snapshot import SYMLINK, SearchHit

_LINES_A_READ = 250
_NAMES_LISTED = 150
_MATCHES = 30
_MATCHES_A_FILE = 6


class ReadFile(Tool):
    """Read lines of a file, after the change."""

    path: str
    start: int | None = None
    end: int | None = None

    def run(self, state: AgentState) -> str:
        path = state.locate(self.path)
        state.confine(path)
        if state.change.head.withholds(path):
            raise ToolError("Key, env and git-ignored files are never shown. Other files are allowed.")
        entry = state.change.head.entry(path)
        if not entry:
            raise ToolError(f"There is no file {printable(path)} after the change.")
        lines = state.change.lines(path)
        if entry.mode == SYMLINK:
            raise ToolError(f"That is a link to {printable(''.join(lines))}. Only regular files are read.")
        return f"{self._asked_for(lines)}\n(the file has {len(lines)} lines)"

    def _asked_for(self, lines: list[str]) -> str:
        start = max(1, self.start or 1)
        end = min(self.end or len(lines), start + _LINES_A_READ - 1)
        return numbered(lines[start - 1 : end], start)


class ListDirectory(Tool):
    """List a directory."""

    path: str = "."

    def run(self, state: AgentState) -> str:
        path = state.locate(self.path)
        state.confine(path, folder=True)
        names = state.change.head.children(path)
        more = [f"({len(names) - _NAMES_LISTED} more)"] if len(names) > _NAMES_LISTED else []
        return "\n".join([*map(printable, names[:_NAMES_LISTED]), *more]) or "It is empty or absent."


class Search(Tool):
    """Search the repository for exact text or a regex."""

    pattern: str
    regex: bool = False
    path: str = "."

    def run(self, state: AgentState) -> str:
        if not self.pattern.strip() or not self.pattern.replace("\t", "").isprintable() or "\0" in self.path:
            raise ToolError("The pattern and the path must each be one line of text.")
        head = state.change.head
        matches = head.search(self.pattern, regex=self.regex, under=state.locate(self.path))
        matches.sort(key=lambda m: (m.path not in state.change.by_path, is_prose(m.path), is_test(m.path)))
        files = len({match.path for match in matches})
        per_file, shown = Counter[str](), list[SearchHit]()
        for match in matches:
            per_file[match.path] += 1
            if per_file[match.path] <= max(_MATCHES_A_FILE, _MATCHES // files) and len(shown) < _MATCHES:
                shown.append(match)
        texts = {match: head.lines(match.path)[match.line - 1] for match in shown}
        # A match that may lie inside a masked secret would confirm a guess at it.
        texts = {match: text for match, text in texts.items() if MASK not in text or self.pattern in text}
        state.allow(match.path for match in texts)
        rows = [f"{printable(m.path)}:{m.line} {shorten(text.strip(), 200)}" for m, text in texts.items()]
        more = [f"({len(matches) - len(shown)} more; narrow the search)"] if len(matches) > len(shown) else []
        return "\n".join([*rows, *more]) or "No match."


FILE_TOOLS = (ReadFile, ListDirectory, Search)
