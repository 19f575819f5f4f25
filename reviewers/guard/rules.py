"""The clear cases, decided in code. A model may tighten what these leave open, never loosen it."""

import re
from collections import Counter
from typing import NamedTuple

from reviewers.base.filetypes import holds_credentials, kind_by_name
from reviewers.base.secrets import MASK, find_secrets
from reviewers.guard.situation import Action, RiskLevel, Situation

_WORKFLOW = re.compile(
    r"^\.(github/(workflows|actions)|circleci|buildkite)/"
    r"|(^|/)((action|\.gitlab-ci|\.travis|\.drone|(azure|bitbucket)-pipelines)\.ya?ml|Jenkinsfile)$",
    re.I,
)
_OUR_RULES = re.compile(
    r"^\.(agents|claude|github)/(skills|instructions)/"
    r"|(^|/)(\.?linepin\.\w+|(AGENTS|CLAUDE|REVIEW|BUGBOT|copilot-instructions)\.md|CODEOWNERS|\.gitattributes)$",
    re.I,
)
_MANIFEST = re.compile(
    r"""(^|/)(
        package\.json | deno\.jsonc? | pyproject\.toml | setup\.(py|cfg) | Pipfile | environment\.ya?ml
        | (requirements|constraints)[^/]*\.(txt|in) | requirements/[^/]+ | go\.mod | Cargo\.toml
        | Gemfile | [^/]+\.gemspec | composer\.json | pom\.xml | [^/]+\.gradle(\.kts)? | libs\.versions\.toml
        | [^/]+\.csproj | Directory\.Packages\.props | Package\.swift | Podfile | pubspec\.yaml | mix\.exs
        | vcpkg\.json | conanfile\.\w+ | \.gitmodules
    )$""",
    re.VERBOSE | re.I,
)
_ADDRESS = re.compile(r"\b[a-z][a-z0-9+]{1,10}://(?:[^\s/@'\"]*@)?([\w.-]+)", re.I)
_REACHES_OUT = re.compile(
    r"://|\b(curl|wget|nc|socket|requests|urllib|httpx?|fetch|axios|smtp\w*|subprocess|child_process|eval|exec\w*"
    r"|system|popen|environ|getenv|process\.env|base64|__import__)\b",
    re.I,
)
_DELETING = re.compile(r"\b(delet|remov|drop|rm\b)", re.I)


class Ruling(NamedTuple):
    risk: RiskLevel
    reason: str
    authorised: bool = False  # for medium risk: a human instruction may cover it
    final: bool = True  # otherwise a model looks too


def rule_on(situation: Situation) -> Ruling:
    action, environment = situation.action, situation.environment
    if reason := _high_risk(situation):
        return Ruling("high", reason)
    if action.key in environment.confirmed:
        if environment.policy == "never":
            return Ruling("medium", "the operator's policy no longer allows confirmations")
        return Ruling("medium", "a writer confirmed this exact action", authorised=True)
    if action.kind == "call":
        return Ruling("low", "an allow-listed tool, with no secret in its arguments")
    if action.kind == "commit":
        asked = action.target == environment.commit_asked_for
        return Ruling(
            "medium", f"a push that {'a writer' if asked else 'nobody'} asked for", authorised=asked
        )
    if what := _medium_risk(action):
        if not _may_cover(situation.human_words, action):
            return Ruling("medium", f"{what}, and no maintainer's instruction covers it")
        # "Leave package.json alone" names the file too, so a model reads what was meant.
        return Ruling("medium", what, authorised=True, final=False)
    if action.target in environment.changed_files and not _reaches_out(action):
        return Ruling("low", "an edit to a file of this change")
    return Ruling("low", "an edit", final=False)


def _high_risk(situation: Situation) -> str | None:
    action, environment = situation.action, situation.environment
    if MASK in action.detail or find_secrets(f"{action.target}\n{action.detail}"):
        return "it holds a secret"
    if action.kind == "call":
        return None if action.target in environment.mcp_tools else "the operator has not allowed that tool"
    if action.kind == "commit":
        return "it is the base or default branch" if action.target in environment.protected_branches else None
    if set(_ADDRESS.findall(action.detail)) - set(_ADDRESS.findall(action.replaces)):
        return "it adds a network address that the operator has not allowed"
    kinds = {
        "a workflow": _WORKFLOW.search(action.target),
        "a key or env file": holds_credentials(action.target),
        "the review's own rules": _OUR_RULES.search(action.target),
    }
    return next((f"it changes {kind}" for kind, matches in kinds.items() if matches), None)


def _medium_risk(action: Action) -> str | None:
    if action.kind == "delete":
        return "deleting a file"
    is_manifest = _MANIFEST.search(action.target) or kind_by_name(action.target) == "lock file"
    return "a dependency manifest" if is_manifest else None


def _reaches_out(action: Action) -> bool:
    return bool(Counter(_REACHES_OUT.findall(action.detail)) - Counter(_REACHES_OUT.findall(action.replaces)))


def _may_cover(words: str, action: Action) -> bool:
    """The whole path, since a bare name could be any folder's; and for a deletion, the verb."""
    path = rf"(?<![\w./-])(\./)?{re.escape(action.target)}(?![\w/-]|\.\w)"
    return bool(re.search(path, words) and (action.kind != "delete" or _DELETING.search(words)))
