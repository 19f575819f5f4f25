"""`linepin doctor`."""

from argparse import Namespace

from bot.settings.engine import load
from bot.settings.operations import OperationSettings
from bot.setup.app_checkup import check_app
from bot.setup.checkup import check_database, check_git, check_models
from reviewers.base.text import count, printable

_LEVEL, _SUBJECT = 6, 15  # the columns' widths


async def run(arguments: Namespace) -> int:
    settings, problems = load(OperationSettings), 0
    for check in (check_app(), check_git(), check_database(settings), check_models(settings)):
        async for found in check:
            print(f"{found.level:{_LEVEL}}{found.subject:{_SUBJECT}}{printable(found.finding)}", flush=True)
            if found.mend:
                print(f"{'':{_LEVEL + _SUBJECT}}{printable(found.mend)}")
            problems += found.level == "FAIL"
    print(f"\n{count(problems, 'problem')} to mend." if problems else "\nLinepin is ready.")
    return 1 if problems else 0
