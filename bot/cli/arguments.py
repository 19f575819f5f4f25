from argparse import ArgumentParser, Namespace, _MutuallyExclusiveGroup

from bot.cli import evaluation_arguments
from reviewers.base.errors import InputError

_EXIT_CODES = (
    "exit status: 0 done, 1 findings at --fail-on, 2 bad usage or settings, "
    "3 confirmation needed, 4 incomplete"
)


def parser() -> ArgumentParser:
    root = ArgumentParser(prog="linepin", description="Review code changes, here or as a GitHub App.")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    review = commands.add_parser("review", help="review a local change or a pull request", epilog=_EXIT_CODES)
    _add_scope(review).add_argument("--pr", metavar="URL", help="a pull request, read with GITHUB_TOKEN")
    review.add_argument("--post", action="store_true", help="with --pr: publish the review there")
    review.add_argument(
        "--fail-on",
        type=str.lower,
        choices=["critical", "high", "medium", "low", "never"],
        help="exit 1 on a finding of this severity or worse",
    )
    review.add_argument("--format", type=str.lower, choices=["text", "json", "sarif"], default="text")

    fix = commands.add_parser(
        "fix", help="review a change, then print a patch for its defects", epilog=_EXIT_CODES
    )
    _add_scope(fix)
    fix.add_argument("--apply", action="store_true", help="change the working tree instead of printing")
    fix.add_argument("--instruction", metavar="TEXT", default="", help="how to go about it")

    serve = commands.add_parser("serve", help="run the GitHub App")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")

    commands.add_parser("worker", help="run jobs from LINEPIN_DATABASE_URL, without the web app")
    commands.add_parser("doctor", help="check the App's credentials, permissions, database and models")
    commands.add_parser("action", help="inside GitHub Actions: act on the workflow's event")
    panel = commands.add_parser("panel", help="browse this machine's stored runs")
    panel.add_argument("--port", type=int, default=0, help="default: any free one")

    evaluation_arguments.add_commands(commands)
    return root


def _add_scope(command: ArgumentParser) -> _MutuallyExclusiveGroup:
    """Returns the options that name the change, of which one may be given."""
    command.add_argument("paths", nargs="*", metavar="PATH", help="only these files, folders or globs")
    scope = command.add_mutually_exclusive_group()
    scope.add_argument("--staged", action="store_true", help="the index (default: everything uncommitted)")
    scope.add_argument("--commit", metavar="REV", help="one commit")
    scope.add_argument("--base", metavar="REF", help="what --head adds to its merge base with REF")
    command.add_argument("--head", metavar="REF", help="with --base (default: HEAD)")
    command.add_argument("--confirm", type=_token, metavar="TOKEN", help="go ahead with a large change")
    command.add_argument("--model", metavar="M", help="provider:name, or none for model-free checks only")
    command.add_argument("--depth", type=str.lower, choices=["quick", "standard", "deep"])
    command.add_argument("--full", action="store_true", help="reuse no earlier result")
    return scope


def _token(pasted: str) -> str:
    return pasted.strip("`'\" ").lower()


def ensure_sound_scope(arguments: Namespace) -> None:
    if arguments.head is not None and arguments.base is None:
        raise InputError("--head needs --base")
    if not all(arguments.paths):  # an unset variable in a script must not widen the review
        raise InputError("a path is empty")
