"""Running git so that nothing of the repository runs, and nothing in it changes."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from reviewers.base.errors import InputError

_INERT = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "core.looseCompression": "1",
    "grep.column": "false",
    "diff.suppressBlankEmpty": "false",
    "submodule.recurse": "false",
}


class GitError(InputError):
    pass


def configured(settings: Mapping[str, str]) -> dict[str, str]:
    """An environment that carries git settings: unlike arguments, other users cannot read it."""
    inherited = int(os.environ.get("GIT_CONFIG_COUNT") or 0)  # CI passes safe.directory this way
    environment = {
        "GIT_CONFIG_COUNT": str(inherited + len(settings)),
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C.UTF-8",
    }
    for index, (key, value) in enumerate(settings.items(), inherited):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment


def run_git(
    folder: Path,
    *arguments: str,
    environment: Mapping[str, str],
    feed: bytes = b"",
    allowed: tuple[int, ...] = (0,),
    timeout: float | None = None,
) -> bytes:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=feed,
            capture_output=True,
            env={**os.environ, **environment},
            timeout=timeout,
        )
    except FileNotFoundError as error:
        raise GitError("git is not installed") from error
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git {arguments[0]} took more than {timeout:g} s") from error
    if done.returncode not in allowed:
        raise GitError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def fields(output: bytes) -> list[str]:
    """Split `-z` output. Names that are not UTF-8 survive the trip back to git."""
    return os.fsdecode(output).split("\0")[:-1]


class Repository:
    """A repository, open for one review. The objects that we write go to a scratch folder."""

    def __init__(self, folder: Path) -> None:
        self._environment = configured(_INERT) | {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0"}
        self.root = folder
        places = ("--path-format=absolute", "--git-path", "objects", "--git-path", "index", "--show-cdup")
        objects, index, *up = os.fsdecode(self.run("rev-parse", *places)).split("\n")
        self.root = (folder / up[0]).resolve()
        self.index = Path(index)
        self._environment |= configured(_INERT | self.filters_switched_off())
        self._exit = ExitStack()
        self.scratch = Path(self._exit.enter_context(tempfile.TemporaryDirectory(prefix="linepin-")))
        (self.scratch / "info").mkdir()
        (self.scratch / "info/alternates").write_bytes(os.fsencode(objects))
        self._environment["GIT_OBJECT_DIRECTORY"] = str(self.scratch)
        self._reader = self._exit.enter_context(self.start("cat-file", "--batch"))
        self._reading = threading.Lock()

    def filters_switched_off(self) -> dict[str, str]:
        """A .gitattributes file may name any configured filter. Even writing an index can run one."""
        keys = fields(self.run("config", "-z", "--name-only", "--get-regexp", r"^filter\.", allowed=(0, 1)))
        return {key: "false" if key.endswith(".required") else "" for key in keys}

    def __enter__(self) -> "Repository":
        return self

    def __exit__(self, *_: object) -> None:
        with self._reading:
            self._exit.close()

    def run(
        self,
        *arguments: str,
        feed: bytes = b"",
        allowed: tuple[int, ...] = (0,),
        index: Path | None = None,
        settings: Mapping[str, str] | None = None,
    ) -> bytes:
        environment = self._environment | (configured(_INERT | dict(settings)) if settings else {})
        if index:
            environment["GIT_INDEX_FILE"] = str(index)
        return run_git(self.root, *arguments, environment=environment, feed=feed, allowed=allowed)

    def ask(self, *arguments: str, feed: bytes = b"", index: Path | None = None) -> str:
        """A one-line answer, empty where git has none."""
        return self.run(*arguments, feed=feed, index=index, allowed=(0, 1)).decode().strip()

    @contextmanager
    def start(self, *arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
        with subprocess.Popen(
            ["git", "-C", self.root, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | self._environment,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def first_bytes(self, limit: int, *arguments: str, seconds: float = 120) -> bytes:
        """At most `limit` bytes of a command's output; git is stopped there."""
        with self.start(*arguments) as process:
            watchdog = threading.Timer(seconds, process.kill)
            watchdog.start()
            output = cast(IO[bytes], process.stdout).read(limit)
            failed = len(output) < limit and process.wait() not in (0, 1)
            watchdog.cancel()
            if failed:
                cause = cast(IO[bytes], process.stderr).read().decode(errors="replace").strip()
                raise GitError(f"git {arguments[0]}: {cause or f'took more than {seconds:g} s'}")
            return output

    def blob(self, blob_id: str, limit: int = sys.maxsize) -> bytes:
        """An object's first `limit` bytes. The rest is never held in memory."""
        requests, replies = cast(IO[bytes], self._reader.stdin), cast(IO[bytes], self._reader.stdout)
        with self._reading:
            requests.write(f"{blob_id}\n".encode())
            requests.flush()
            header = replies.readline().split()
            if len(header) != 3:
                raise GitError(f"the repository lacks object {blob_id}")
            content = replies.read(min(int(header[2]), limit))
            unread = int(header[2]) - len(content) + 1  # a line feed follows
            while unread and (chunk := replies.read(min(unread, 1 << 20))):
                unread -= len(chunk)
            return content
