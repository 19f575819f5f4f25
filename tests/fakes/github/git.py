"""A bare repository, written with as few subprocesses as git allows."""

import itertools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

CONFIG = """
[core]
    bare = true
[uploadpack]
    allowAnySHA1InWant = true
    allowFilter = true
[fastimport]
    unpackLimit = 0
"""
# Each commit is a second later than the last, so equal content never gives an equal id.
commit_times = itertools.count(1_700_000_000)


@dataclass(frozen=True)
class Symlink:
    content: str


@dataclass(frozen=True)
class Executable:
    content: str | bytes


@dataclass(frozen=True)
class TreeEntry:
    mode: str
    kind: str
    sha: str
    path: str


class BareRepo:
    def __init__(self, path):
        self.path = Path(path)
        self._answers = {}

    @classmethod
    def create(cls, path, source=None):
        repo = cls(path)
        if source:
            repo.run("clone", "--bare", "--quiet", "--template=", str(Path(source).resolve()), str(path))
        for folder in ("objects", "refs"):
            (repo.path / folder).mkdir(parents=True, exist_ok=True)
        with (repo.path / "config").open("a") as config:
            config.write(CONFIG)
        if not source:
            repo.set_ref("HEAD", "ref: refs/heads/main")
        return repo

    def run(self, *arguments, stdin=b"", allow=(0,), protocol=""):
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_PROTOCOL": protocol,
        }
        location = [] if arguments[0] == "clone" else [f"--git-dir={self.path}"]
        done = subprocess.run(
            ["git", *location, *arguments], input=stdin, capture_output=True, env=environment
        )
        if done.returncode not in allow:
            raise RuntimeError(f"git {' '.join(arguments)}: {done.stderr.decode(errors='replace')}")
        return done.stdout

    def ask(self, *arguments, allow=(0,)):
        """Run a query once. Its arguments must be object ids, whose meaning never changes."""
        if arguments not in self._answers:
            self._answers[arguments] = self.run(*arguments, allow=allow)
        return self._answers[arguments]

    def set_ref(self, name, value):
        ref = self.path / name
        ref.parent.mkdir(parents=True, exist_ok=True)
        # Renamed into place because a fetch may be reading it.
        draft = self.path / "ref-draft"
        draft.write_text(f"{value}\n")
        draft.replace(ref)

    def branches(self):
        listing = self.run("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split(" ") for line in listing.decode().splitlines())

    def resolve(self, revision):
        arguments = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return self.run(*arguments, allow=(0, 1, 128)).decode().strip() or None

    def commit(self, files, parents, message, *, tree=None, author="author"):
        """Write `files` over `tree` (by default the first parent's) and return a commit that no ref names."""
        scratch = b"refs/scratch"
        stream = [
            b"commit %s\nmark :1\n" % scratch,
            f"committer {author} <{author}@example.com> {next(commit_times)} +0000\n".encode(),
            _data(message),
            *(f"{'merge' if index else 'from'} {sha}\n".encode() for index, sha in enumerate(parents)),
            f'M 040000 {tree} ""\n'.encode() if tree else b"",
            *(_file_change(path, content) for path, content in files.items()),
            b"\nget-mark :1\nreset %s\n\n" % scratch,
        ]
        return self.run("fast-import", "--quiet", stdin=b"".join(stream)).decode().strip()

    def amend(self, sha, files, message):
        tree, *parents = self.ask("log", "-1", "--format=%T %P", sha).decode().split()
        return self.commit(files, parents, message, tree=tree)

    def merge(self, ours, theirs, parents, message, resolutions=None):
        resolutions = resolutions or {}
        arguments = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
        tree, *conflicts = os.fsdecode(self.run(*arguments, allow=(0, 1))).rstrip("\0").split("\0")
        if unresolved := set(conflicts) - set(resolutions):
            raise ValueError(f"the merge conflicts in {sorted(unresolved)}: pass resolutions")
        return self.commit(resolutions, parents, message, tree=tree)

    def merge_base(self, one, other):
        return self.ask("merge-base", one, other, allow=(0, 1)).decode().strip() or None

    def commits_between(self, base, head):
        return self.ask("rev-list", "--reverse", f"{base}..{head}").decode().split()

    def touched_paths(self, sha):
        """The paths that differ from the first parent, by git's status letter. A move is a D and an A."""
        options = ("-r", "-z", "--root", "--no-commit-id", "--name-status", "--diff-merges=first-parent")
        fields = self.ask("diff-tree", *options, sha).decode(errors="replace").split("\0")
        paths = {status: [] for status in "AMTD"}
        for status, path in zip(fields[0::2], fields[1::2], strict=False):
            paths[status].append(path)
        return paths

    def entries(self, sha, path):
        """The entry at `path`, or with a trailing slash (or no path) the entries below it."""
        listing = os.fsdecode(self.ask("ls-tree", "-z", sha, "--", path or ".", allow=(0, 128)))
        rows = (row.split("\t", 1) for row in listing.split("\0") if row)
        return [TreeEntry(*fields.split(), name) for fields, name in rows]

    def blob(self, sha):
        return self.ask("cat-file", "blob", sha)


def _data(content):
    raw = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(raw), raw)


def _file_change(path, content):
    quoted = b'"%s"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
    if content is None:
        return b"D %s\n" % quoted
    mode = {Symlink: b"120000", Executable: b"100755"}.get(type(content), b"100644")
    return b"M %s inline %s\n%s" % (mode, quoted, _data(getattr(content, "content", content)))
