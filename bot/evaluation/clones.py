"""Finding each case's change in a local clone. Nothing is fetched."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from bot.evaluation.cases import Case
from reviewers.base.errors import InputError
from reviewers.base.text import printable
from reviewers.git.repository import Repository
from reviewers.git.resolve import Revisions, resolve
from reviewers.git.scope import Range


@dataclass(frozen=True)
class LocalChange:
    clone: Path
    revisions: Revisions

    @property
    def scope(self) -> Range:
        return Range(self.revisions.trusted, self.revisions.head)


def locate(cases: list[Case], repos: Path) -> dict[str, LocalChange]:
    """Everything that is missing is told at once, before anything is paid for."""
    located, problems = {}, []
    for case in cases:
        try:
            located[case.id] = _change_in(_clone_of(case.repo, repos), case)
        except InputError as error:
            problems.append(printable(str(error)))
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
    return located


def _clone_of(repo: str, repos: Path) -> Path:
    places = [repos / f"{name}{end}" for name in (repo, repo.rpartition("/")[2]) for end in ("", ".git")]
    for place in places:
        if (place / ".git").exists() or (place / "HEAD").is_file():
            return place
    url = f"https://github.com/{repo}" if "/" in repo else "ITS_URL"
    command = shlex.join(["git", "clone", "--bare", url, str(places[1])])
    raise InputError(f"no clone of {repo} under {repos}; run: {command}")


def _change_in(clone: Path, case: Case) -> LocalChange:
    with Repository(clone) as repository:
        try:
            return LocalChange(clone, resolve(repository, Range(case.base, case.head)))
        except InputError as error:
            command = shlex.join(["git", "-C", str(clone), "fetch", "--", "origin", case.base, case.head])
            raise InputError(f"{case.id}: {error}; run: {command}") from error
