"""Finding and masking credentials. Nothing here contacts a provider.

A mask never covers code: of what the scanner matches, only the literal parts are secret.
"""

import re
import threading
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kingfisher_sdk import Finding, Scanner

MASK = "[secret]"
# A shorter secret, such as the password "postgres", may also be an ordinary word.
_DISTINCTIVE_LENGTH = 12
_scanner_lock = threading.Lock()

# For these kinds the scanner matches all that lies between two landmarks, whatever it is.
_BLOCK_KIND = re.compile(r"private-key|gcp-(service-account|application-default)")
_KEY_MATERIAL = re.compile(
    rb"""
      (?: ^ (?:\d++\+)?+ | \\n ) [\ \t"'`#*+>;]*+ (?://\ )? (?:b["'])?  # base64 alone on a line or row
          ( (?=[a-z/]*+[A-Z0-9+]) [A-Za-z0-9+/]++ ={0,2} ) (?= [\ \t\r"'`,;+)]*+ (?: $ | \\ | -----END ) )
    | (?: \\n | (?<![\w.$/+\\]) ) ( [A-Za-z0-9+/]{40,}+ ={0,2} ) (?! [\w(] | \.\w )  # much of it
    | (?<![\w+/\\]) ( (?=[a-z0-9+/]*+[A-Z=]) [A-Za-z0-9+/]++ ={0,2} )  # the end of it
          (?= \ ?-----END | (?<==) (?:\\r)?\\n )
    | ^ ( =[A-Za-z0-9+/]{4} ) \r?$  # PGP's checksum
    | "(?:private_key_id|client_secret|refresh_token)" \s*:\s* "( [\w./+-]+ )"
    """,
    re.VERBOSE | re.MULTILINE,
)
_OPENS_A_KEY = re.compile(rb"-----BEGIN[ A-Z0-9_-]{0,100}KEY( BLOCK)?-----\Z")
_CLOSES_A_KEY = b"-----END"
_CODE = re.compile(
    rb"""
      \$\( .{0,300} \) | ` .{0,300} `  # a shell's substitution
    | \$?\{ [^{(]*+ \( .{0,300} \}  # a template's
    | (?<![\w.]) [a-z_][\w.]{2,}+ \( .{0,300} \)  # a call
    | [;|&] \s .*  # a further command
    """,
    re.VERBOSE,
)
_LONGEST_KEY_BYTES = 20_000
_NAME = re.compile(r"[A-Za-z_.]+")


class _Span(NamedTuple):
    """A range of bytes within one line."""

    start: int
    end: int


class Secret(NamedTuple):
    kind: str
    line: int
    value: str
    stands_alone: bool  # false for the second half of a pair, such as an AWS secret key
    spans: tuple[_Span, ...]  # its literal parts, in what was scanned


@cache
def _compile_scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(confidence="medium"), base64=False)


def scanner() -> "Scanner":
    """The shared scanner. The first call is slow, so callers may make it early, on a thread."""
    with _scanner_lock:
        return _compile_scanner()


def find_secrets(text: str) -> list[Secret]:
    content = _scannable(text)
    secrets = [_to_secret(match, content) for match in scanner().scan(content)]
    secrets = [secret for secret in secrets if secret.spans]
    return secrets if any(secret.stands_alone for secret in secrets) else []


def _scannable(text: str) -> bytes:
    """The text without NULs, which would hide a secret from the scanner but not from a reader."""
    return text.replace("\0", "").encode(errors="replace")


def _to_secret(match: "Finding", content: bytes) -> Secret:
    kind = match.rule_id.partition(".")[2]
    start = match.location["start_offset"]
    end = match.location["end_offset"]
    if _BLOCK_KIND.match(kind) or "\n" in match.secret:
        spans = _key_material(content, start, end)
    else:
        spans = _all_but_code(content, start, end)
    return Secret(kind, match.location["line"], match.secret, match.visible, tuple(spans))


def _key_material(content: bytes, start: int, end: int) -> Iterator[_Span]:
    if _OPENS_A_KEY.search(content, start, end):  # the scanner took a second opening line for the end
        closing = content.find(_CLOSES_A_KEY, end, end + _LONGEST_KEY_BYTES)
        end = max(end, closing + len(_CLOSES_A_KEY))
    for match in _KEY_MATERIAL.finditer(content, start, end):
        yield _Span(*match.span(match.lastindex or 0))


def _all_but_code(content: bytes, start: int, end: int) -> Iterator[_Span]:
    """Leave out what a shell or a template would run, such as `$(...)` in a password's place."""
    for code in _CODE.finditer(content, start, end):
        if start < code.start():
            yield _Span(start, code.start())
        start = code.end()
    if start < end:
        yield _Span(start, end)


def mask(text: str) -> str:
    """Replace each secret with `MASK`. Every line keeps its number.

    A secret is masked where it was found, and a distinctive one everywhere else too.
    """
    spans = sorted(span for secret in find_secrets(text) for span in secret.spans)
    if not spans:
        return text
    content = _scannable(text)
    values = {content[start:end].decode(errors="replace") for start, end in spans}
    masked = _mask_copies(_mask_spans(content, spans), values)
    # A line with no secret stays exactly as it was, with any NUL or undecodable byte.
    versions = zip(text.split("\n"), content.decode().split("\n"), masked.split("\n"), strict=True)
    return "\n".join(line if before == after else after for line, before, after in versions)


def _mask_spans(content: bytes, spans: list[_Span]) -> str:
    """Mask these spans, which are in order and may overlap."""
    kept = []
    position = 0
    for start, end in spans:
        if start >= position:
            kept.append(content[position:start].decode(errors="replace"))
        position = max(position, end)
    kept.append(content[position:].decode(errors="replace"))
    return MASK.join(kept)


def _mask_copies(text: str, values: set[str]) -> str:
    distinctive = [value for value in values if len(value) >= _DISTINCTIVE_LENGTH]
    if not distinctive:
        return text
    distinctive.sort(key=len, reverse=True)  # one secret may begin with another
    return re.sub("|".join(map(_as_a_literal, distinctive)), MASK, text)


def _as_a_literal(value: str) -> str:
    """A pattern for a secret where it is not used as code: a made-up password must not hide a function."""
    escaped = re.escape(value)
    if _NAME.fullmatch(value):
        return rf"(?<![.@(])(?<!if )(?<!not ){escaped}(?![\w(\[)]|\.\w)"
    return rf"{escaped}(?!\()"
