"""Finding code again after an edit to its comments, its line breaks or its redundant brackets."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from reviewers.change.change import Change
from reviewers.findings.anchor import Anchor, diff_lines, digest_above, lines_above
from reviewers.findings.finding import Candidate
from reviewers.findings.tokens import CodeToken, longest_word, read_tokens, without_wrapping
from reviewers.git.snapshot import Snapshot

_WORD = re.compile(r"\w+")


def find_restyled(finding: Candidate, change: Change, path: str) -> list[Anchor]:
    """Find the lines of a file that hold a finding's code and no other, in any style.

    Old code counts only where it was removed.
    """
    if finding.side == "RIGHT":
        return _find_in(change.head, path, finding)
    file = change.by_path.get(path)
    removed = diff_lines([file] if file else [], "-")
    if not file or not removed:
        return []
    anchors = (anchor._replace(side="LEFT") for anchor in _find_in(change.base, file.old_path, finding))
    return [anchor for anchor in anchors if anchor.touches(removed)]


def _find_in(snapshot: Snapshot, path: str, finding: Candidate) -> list[Anchor]:
    quote = read_tokens(finding.path, finding.code)
    if not quote or longest_word(quote) not in (snapshot.raw(path) or b""):
        return []

    lines = snapshot.lines(path)
    tokens = read_tokens(path, "\n".join(lines))
    # A fragment does not show which of its brackets are redundant, so it is also tried with all of them.
    anchors = sorted({*_find_runs(quote, tokens), *_find_rewrapped(quote, tokens)})
    return [anchor for anchor in anchors if not _is_comment_replaced_by_code(finding, lines, anchor)]


def _find_runs(quote: list[CodeToken], tokens: list[CodeToken]) -> Iterator[Anchor]:
    """Find the quote among the tokens, where it starts a line and ends one."""
    if not quote:
        return
    wanted = [token.text for token in quote]
    texts = [token.text for token in tokens]
    lines = [0, *(token.line for token in tokens), 0]  # padded: token i is on lines[i + 1]
    for start in range(len(texts) - len(wanted) + 1):
        end = start + len(wanted)
        is_whole = lines[start] != lines[start + 1] and lines[end] != lines[end + 1]
        if is_whole and texts[start] == wanted[0] and texts[start:end] == wanted:
            yield Anchor("RIGHT", lines[start + 1], lines[end], whole=True)


def _find_rewrapped(quote: list[CodeToken], tokens: list[CodeToken]) -> Iterator[Anchor]:
    """Find the quote among the tokens, with the wrapping of both ignored.

    A match is extended to the line where its brackets close. It is dropped if other code comes before that.
    """
    bare = without_wrapping(tokens)
    lines_with_code = {token.line for token in bare}
    depths = _depths(tokens)
    left_open = _depths(quote)[-1]
    for anchor in _find_runs(without_wrapping(quote), bare):
        for end in range(anchor.end, len(depths)):
            if end > anchor.end and end in lines_with_code:
                break
            if depths[end] - depths[anchor.start - 1] == left_open:
                yield anchor._replace(end=end)
                break


def _depths(tokens: list[CodeToken]) -> list[int]:
    """How many parentheses and line continuations are open at the end of each line, from line 0."""
    steps = Counter[int]()
    for text, line in tokens:
        if text == "(":
            steps[line] += 1
        elif text == ")":
            steps[line] -= 1
        elif text == "\\":
            steps[line] += 1
            steps[line + 1] -= 1
    last_line = tokens[-1].line if tokens else 0
    return list(accumulate(steps[line] for line in range(last_line + 1)))


def _is_comment_replaced_by_code(finding: Candidate, lines: list[str], anchor: Anchor) -> bool:
    """Whether a comment went and the lines above changed too, as when a guard replaces a suppression."""
    # A formatter may move a comment to the lines above.
    nearby = lines_above(lines, anchor.start) + lines[anchor.start - 1 : anchor.end]
    has_lost_words = not set(_WORD.findall(finding.code)) <= set(_WORD.findall("\n".join(nearby)))
    return has_lost_words and digest_above(lines, anchor.start) != finding.above
