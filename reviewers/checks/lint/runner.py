"""Running a linter on batches of files, away from the repository and the process's secrets."""

import json
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reviewers.checks.problems import Problem, Scanned, unreadable
from reviewers.checks.results import Unchecked
from reviewers.checks.sources import FileVersion

SECONDS = 30
PROGRAMS = Path(sysconfig.get_path("scripts"))
_BATCH = 250

Files = Mapping[str, FileVersion]  # by the name that the linter knows them by


@dataclass(frozen=True)
class Linter:
    program: str
    arguments: Sequence[str]
    wants: Callable[[FileVersion], bool]
    neutral_name: Callable[[FileVersion], str]
    read: Callable[[Any, Files], Iterator[Problem]]  # from its JSON output
    refusal: bytes | None = None  # in its error output when its own parser rejects a file

    def scan(self, sources: Sequence[FileVersion]) -> Iterator[Scanned]:
        deadline = time.monotonic() + SECONDS
        yield from (
            unreadable(source, self.program, source.obstacle) for source in sources if source.obstacle
        )
        readable = [source for source in sources if not source.obstacle]
        for start in range(0, len(readable), _BATCH):
            yield from self._scan_batch(readable[start : start + _BATCH], deadline)

    def _scan_batch(self, sources: Sequence[FileVersion], deadline: float) -> Iterator[Scanned]:
        files = {f"{number}/{self.neutral_name(source)}": source for number, source in enumerate(sources)}
        try:
            output = self._run(files, deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            yield from (self._unchecked(source, f"it took more than {SECONDS} s") for source in sources)
        except OSError as error:
            yield from (
                self._unchecked(source, f"it could not start ({error.strerror})") for source in sources
            )
        except ValueError:
            yield from self._after_failure(sources, deadline, refused=False)
        except subprocess.CalledProcessError as error:
            refused = self.refusal is not None and self.refusal in error.stderr
            yield from self._after_failure(sources, deadline, refused=refused)
        else:
            yield from self.read(output, files)

    def _after_failure(
        self, sources: Sequence[FileVersion], deadline: float, *, refused: bool
    ) -> Iterator[Scanned]:
        """Halve the batch, so that one bad file hides no other. Error output may quote secrets: drop it."""
        if middle := len(sources) // 2:
            yield from self._scan_batch(sources[:middle], deadline)
            yield from self._scan_batch(sources[middle:], deadline)
        elif refused:
            yield unreadable(sources[0], self.program, "its parser rejects the file, which may be invalid")
        else:
            yield self._unchecked(sources[0], "it failed on this file")

    def _run(self, files: Files, seconds: float) -> Any:
        if seconds <= 0:
            raise subprocess.TimeoutExpired(self.program, SECONDS)
        with tempfile.TemporaryDirectory(prefix="linepin-") as folder:
            for name, source in files.items():
                Path(folder, name).parent.mkdir()
                Path(folder, name).write_bytes(source.text.encode())
            done = subprocess.run(
                [PROGRAMS / self.program, *self.arguments, *files],
                cwd=folder,
                env={"HOME": folder, "LC_ALL": "C.UTF-8"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=seconds,
            )
        if (
            done.returncode != 1 or not done.stdout
        ):  # 1 is also shellcheck's way to say that it found something
            done.check_returncode()
        return json.loads(done.stdout)

    def _unchecked(self, source: FileVersion, why: str) -> Unchecked:
        return Unchecked(source.path, f"{self.program} did not check it: {why}")
