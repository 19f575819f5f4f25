"""Reviewing a past change under the settings on trial. Nothing is cached, reused or posted."""

from argparse import Namespace
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import reviewers
from bot.evaluation.input_files import read_bytes
from reviewers.base.config import Config, Depth
from reviewers.base.digest import digest
from reviewers.git.history import write_commit
from reviewers.git.repository import Repository
from reviewers.git.scope import Range
from reviewers.git.snapshot import Snapshot
from reviewers.llm.model import Models
from reviewers.pipeline import review
from reviewers.prepare import PreparedReview, prepare
from reviewers.review.report import Report
from reviewers.rules.layers import RULES_FILES
from reviewers.rules.parse import parse_rules


@dataclass(frozen=True)
class Trial:
    """The settings that `eval` or `replay` tries out, and reviews made with them."""

    config: Config
    models: Models | None
    depth: Depth | None = None
    rules: bytes | None = None  # stands in for each repository's own rules file

    @classmethod
    def from_arguments(cls, arguments: Namespace, config: Config, models: Models | None) -> Self:
        rules = None
        if arguments.rules:
            rules = read_bytes(arguments.rules)
            parse_rules(str(arguments.rules), rules)  # fail once, and under the file's own name
        return cls(config, models, arguments.depth, rules)

    @property
    def settings(self) -> dict[str, Any]:
        """Everything but the change that shapes a result."""
        models = (self.models.capable, self.models.fast) if self.models else ()
        names = dict.fromkeys(model.name for model in models)
        return {
            "model": " + ".join(names) or "none",
            "depth": self.depth,
            "rules": None if self.rules is None else digest(self.rules),
            "limits": asdict(self.config.limits),
            "context_tokens": [model.context_tokens for model in models],
            "engine": _engine_digest(),
        }

    def prepare(self, repository: Repository, scope: Range, description: str) -> PreparedReview:
        """Load a change, with the rules on trial in place of its base's. Blocks on git."""
        fallback_rules = None
        if self.rules is not None and scope.base:
            files: dict[str, bytes | None] = dict.fromkeys(RULES_FILES)  # None removes a file
            files[RULES_FILES[0]] = self.rules
            base = write_commit(Snapshot(repository, scope.base), files)
            scope = replace(scope, base=base)
        elif self.rules is not None:  # a first commit has no base to put them on, nor rules of its own
            fallback_rules = parse_rules(RULES_FILES[0], self.rules)
        return prepare(
            repository,
            scope,
            self.config,
            organisation=fallback_rules,
            depth=self.depth,
            description=description,
        )

    async def review(self, prepared: PreparedReview, *, confirmed: bool) -> Report:
        """Review a change. With `confirmed`, the gate does not hold it."""
        return await review(prepared, self.models, gate=not confirmed)


@cache
def _engine_digest() -> str:
    """A digest of the engine's code and prompts.

    A version number would miss the very edits that evaluation exists to measure.
    """
    files = sorted(Path(reviewers.__file__).parent.rglob("*"))
    return digest([file.read_bytes() for file in files if file.suffix in (".py", ".md", ".toml")])
