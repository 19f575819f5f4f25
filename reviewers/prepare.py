"""From a scope and the operator's config to the change and config that `review` takes."""

from dataclasses import dataclass, replace

from reviewers.base.config import Config, Instruction
from reviewers.base.secrets import mask
from reviewers.change.change import Change
from reviewers.change.load import load_change
from reviewers.git.repository import Repository
from reviewers.git.resolve import resolve
from reviewers.git.scope import Scope
from reviewers.git.snapshot import Snapshot
from reviewers.rules.instructions import instruction_files
from reviewers.rules.layers import EffectiveRules, combine, is_meant_as_rules, rules_file
from reviewers.rules.parse import RulesError, RulesLayer
from reviewers.rules.skills import with_skills


@dataclass(frozen=True)
class PreparedReview:
    change: Change
    config: Config
    effective: EffectiveRules
    broken_rules: str | None  # what is wrong with the rules file as this change leaves it


def prepare(
    repository: Repository, scope: Scope, operator: Config, organisation: RulesLayer | None = None
) -> PreparedReview:
    revisions = resolve(repository, scope)
    trusted = Snapshot(repository, revisions.trusted)
    own, base_problem = _try_rules(trusted)
    effective = combine([organisation, own], operator.gate)
    rules = effective.rules
    change = load_change(trusted, revisions, scope.paths, rules.ignore)

    touched = any(is_meant_as_rules(name) for file in change.files for name in (file.path, file.old_path))
    head_problem = _try_rules(change.head)[1] if touched else base_problem
    # The one change that goes ahead under broken rules is the one that mends them.
    if base_problem and (head_problem or not touched):
        raise RulesError(base_problem)

    _, source = effective.settings["instructions"]
    written = [Instruction(source, mask(rule.text), rule.paths) for rule in rules.instructions]
    instructions = (*operator.instructions, *written, *instruction_files(change))
    config = replace(
        operator, gate=effective.gate, depth=rules.depth, language=rules.language, instructions=instructions
    )
    return PreparedReview(change, with_skills(config, trusted), effective, head_problem)


def _try_rules(snapshot: Snapshot) -> tuple[RulesLayer | None, str | None]:
    try:
        return rules_file(snapshot), None
    except RulesError as error:
        return None, mask(str(error))
