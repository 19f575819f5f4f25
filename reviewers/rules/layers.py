"""The rules in force: the repository's over the organisation's over the defaults, under the operator's."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from typing import Any

from reviewers.base.config import Size
from reviewers.git.snapshot import Snapshot
from reviewers.rules.parse import RulesError, RulesLayer, parse_rules
from reviewers.rules.schema import MAX_COMMENTS, Rules

RULES_FILES = (".github/linepin.yml", ".github/linepin.yaml")
_NEAR_MISS = re.compile(
    r"(\.git(hub|lab)/|github/)?\.?line[-_]?pin(rc|\.config)?\.(ya?ml(\.txt)?|json|toml)", re.I
)


@dataclass(frozen=True)
class EffectiveRules:
    rules: Rules
    gate: Size
    settings: dict[str, tuple[Any, str]]  # by dotted key: the value and where it came from


def is_meant_as_rules(path: str) -> bool:
    """The rules file itself, or a near miss of its place, name or ending."""
    folder, _, name = path.rpartition("/")
    misspelt = folder == ".github" and get_close_matches(name.partition(".")[0].lower(), ["linepin"], 1, 0.8)
    return bool(_NEAR_MISS.fullmatch(path) or (misspelt and name.endswith((".yml", ".yaml"))))


def rules_file(snapshot: Snapshot) -> RulesLayer | None:
    present = [path for path in RULES_FILES if path in snapshot]
    if len(present) > 1:
        raise RulesError(f"both {' and '.join(present)} exist; keep one")
    if present:
        return parse_rules(present[0], snapshot.raw(present[0]) or b"")
    if miss := next((path for path in snapshot.paths if is_meant_as_rules(path)), None):
        raise RulesError(f"{miss} is not read; rename it to {RULES_FILES[0]}")
    return None


def combine(layers: Sequence[RulesLayer | None], operator_gate: Size) -> EffectiveRules:
    """Later layers win, key by key."""
    caps = {f"gate.{name}": limit for name, limit in asdict(operator_gate).items()} | {
        "max_comments": MAX_COMMENTS
    }
    settings = {
        key: (caps.get(key, value), "default") for key, value in _dotted(Rules().model_dump()).items()
    }
    settings |= {key: (caps[key], "the operator") for key in caps if key.startswith("gate.")}
    for layer in filter(None, layers):
        for key, value in _dotted(layer.values).items():
            capped = key in caps and value > caps[key]
            settings[key] = (
                (caps[key], f"the operator's limit; {layer.source} asks for more")
                if capped
                else (value, layer.source)
            )
    nested: dict[str, Any] = {}
    for key, (value, _) in settings.items():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    return EffectiveRules(Rules.model_validate(nested), Size(**nested["gate"]), settings)


def _dotted(values: dict[str, Any]) -> dict[str, Any]:
    sections = {key: value for key, value in values.items() if isinstance(value, dict)}
    inner = {f"{key}.{name}": value for key, section in sections.items() for name, value in section.items()}
    return {key: value for key, value in values.items() if key not in sections} | inner
