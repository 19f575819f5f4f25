"""Values as the pages write them. None is always "unknown"."""

import re
import time

from markupsafe import Markup

from bot.store.schema import DAY_SECONDS
from reviewers.base.text import printable

_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_MAYBE_UNPRINTABLE = re.compile(r"[^\t\n -~]+")


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0005:
        return "<$0.001"
    return f"${amount:,.{3 if 0 < amount < 1 else 2 if 0 < amount < 100 else 0}f}"


def compact(number: float) -> str:
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{unit}"
    return f"{number:.0f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 120:
        return f"{round(seconds, 2 if seconds < 1 else 1 if seconds < 10 else 0):g} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s".removesuffix(" 0 s")


def percent(part: float, whole: float) -> str:
    """A position or a length in a chart."""
    return f"{100 * part / whole:.2f}%"


def moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.gmtime(at))


def date(day: int) -> str:
    return time.strftime("%d %b", time.gmtime(day * DAY_SECONDS)).removeprefix("0")


def words(name: str) -> str:
    return name.replace("_", " ")


def prose(text: str) -> Markup:
    """Of Markdown, only code spans: no link, image or tag ever comes from stored text."""
    parts = _CODE.split(str(visible(text)))
    return Markup().join(Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in enumerate(parts))


def visible(value: object) -> object:
    """Spells out control characters, direction overrides and bytes that are not UTF-8."""
    if type(value) is not str:
        return value
    return _MAYBE_UNPRINTABLE.sub(lambda match: printable(match[0]), value.replace("\r\n", "\n"))
