"""The output folder. Work is written as it is finished, so that a run can resume."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bot.evaluation.cases import Attempt, load_attempts, load_json
from bot.evaluation.matching import Pair
from reviewers.base.errors import InputError

SETTINGS, FINDINGS, RULINGS, LOCK = "settings.json", "findings.json", "rulings.json", "linepin.lock"


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.attempts: dict[str, Attempt] = {}
        # A ruling's key holds the judge and all that it was asked, so any run may share these.
        self.rulings = load_json(path / RULINGS, dict[str, list[Pair]]) if (path / RULINGS).exists() else {}

    def resume(self, settings: dict[str, Any]) -> None:
        """Take up the reviews here, which must have been made with these settings."""
        if not (self._path / FINDINGS).exists():
            self._write(SETTINGS, settings)
            return
        stored = load_json(self._path / SETTINGS, dict[str, Any])
        if changed := [name for name in settings if stored.get(name) != settings[name]]:
            raise InputError(
                f"{self._path} holds reviews made with other settings ({', '.join(changed)}); "
                f"give another --out, or score them with --findings {self._path / FINDINGS}"
            )
        self.attempts = load_attempts(self._path / FINDINGS)

    def keep_attempt(self, case_id: str, attempt: Attempt) -> None:
        self.attempts[case_id] = attempt
        self._write(FINDINGS, {id: kept.model_dump(exclude_none=True) for id, kept in self.attempts.items()})

    def keep_ruling(self, key: str, ruling: list[Pair]) -> None:
        self.rulings[key] = ruling
        self._write(RULINGS, self.rulings)

    def _write(self, name: str, content: object) -> None:
        draft = self._path / f"{name}.part"
        draft.write_text(json.dumps(content, indent=1), encoding="utf-8")
        draft.replace(self._path / name)


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    """One run at a time: two would overwrite each other's results."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()) and not (path / LOCK).exists():
            raise InputError(f"{path} holds files that are not an evaluation's; give another --out")
        lock = (path / LOCK).open("w")
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another evaluation is using {path}; give another --out") from None
        yield Folder(path)
