"""The command line. A command's module is imported only when it runs, so `--help` is instant."""

import atexit
import gc
import io
import os
import sys
import threading
import traceback
from argparse import Namespace
from importlib import import_module

from bot.cli.arguments import parser
from reviewers.base.errors import InputError
from reviewers.base.secrets import scanner

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_OBJECTS_IN_A_SHORT_RUN = 1_000_000
BAD_USAGE, INCOMPLETE, INTERRUPTED, PIPE_CLOSED = 2, 4, 130, 141


def main() -> int:
    arguments = _parse()
    _hasten(arguments.command)
    import asyncio

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the locale may lack characters that the code has
    try:
        status = int(asyncio.run(import_module(f"bot.cli.{arguments.command}").run(arguments)))
        sys.stdout.flush()
        return status
    except InputError as error:
        print(f"linepin: {error}", file=sys.stderr)
        return BAD_USAGE
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again on exit
        return PIPE_CLOSED
    except Exception:  # Python's own status, 1, would mean that a review ended and found something
        traceback.print_exc()
        return INCOMPLETE


def _hasten(command: str) -> None:
    """Most of a short run is imports. They make no garbage, and leave a core free."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # nor is there a point in collecting on the way out
    if command in ("review", "fix"):
        gc.set_threshold(_OBJECTS_IN_A_SHORT_RUN)
        threading.Thread(target=scanner).start()


def _parse() -> Namespace:
    root = parser()
    arguments, rest = root.parse_known_args()
    if rest and "paths" in arguments:  # argparse takes only the first run of paths
        arguments.paths += root.parse_args([arguments.command, *rest]).paths
        return arguments
    return root.parse_args()
