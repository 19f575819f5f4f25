"""The output folder. Work is written as it is finished, so that a run can resume."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bot.evaluation.cases import Attempt, load_attempts
from bot.evaluation.input_files import load_json
from bot.evaluation.matching import Pair
from reviewers.base.errors import InputError

_SETTINGS = "settings.json"
_FINDINGS = "findings.json"
_RULINGS = "rulings.json"
_LOCK = "linepin.lock"


class OutputFolder:
    """An evaluation's reviews, by the case's id, and its judge's rulings."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.attempts: dict[str, Attempt] = {}
        # A ruling's key holds the judge and all that it was asked, so any run may share these.
        self.rulings: dict[str, list[Pair]] = {}
        if (path / _RULINGS).exists():
            self.rulings = load_json(path / _RULINGS, dict[str, list[Pair]])

    def resume(self, settings: dict[str, Any]) -> None:
        """Load the reviews saved here, which must have been made with these settings."""
        if not (self._path / _FINDINGS).exists():
            self._write(_SETTINGS, settings)
            return
        stored = load_json(self._path / _SETTINGS, dict[str, Any])
        changed = [name for name in settings if stored.get(name) != settings[name]]
        if changed:
            raise InputError(
                f"{self._path} holds reviews made with other settings ({', '.join(changed)}); "
                f"give another --out, or score them with --findings {self._path / _FINDINGS}"
            )
        self.attempts = load_attempts(self._path / _FINDINGS)

    def save_attempt(self, case_id: str, attempt: Attempt) -> None:
        self.attempts[case_id] = attempt
        records = {key: saved.model_dump(exclude_none=True) for key, saved in self.attempts.items()}
        self._write(_FINDINGS, records)

    def save_ruling(self, key: str, ruling: list[Pair]) -> None:
        self.rulings[key] = ruling
        self._write(_RULINGS, self.rulings)

    def _write(self, name: str, content: object) -> None:
        """Replace a file in one step, so that an interrupted run leaves it whole."""
        draft = self._path / f"{name}.part"
        draft.write_text(json.dumps(content, indent=1), encoding="utf-8")
        draft.replace(self._path / name)


@contextmanager
def open_output_folder(path: Path) -> Iterator[OutputFolder]:
    """Create and lock the output folder. Two runs at once would overwrite each other's results."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()) and not (path / _LOCK).exists():
            raise InputError(f"{path} holds files that are not an evaluation's; give another --out")
        lock = (path / _LOCK).open("w")
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another evaluation is using {path}; give another --out") from None
        yield OutputFolder(path)
