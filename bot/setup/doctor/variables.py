"""What `linepin doctor` checks of the environment: that no setting's name is mistyped."""

import os
from collections.abc import AsyncIterator
from difflib import get_close_matches

from bot.settings.operations import OperationSettings
from bot.settings.server import ServerSettings
from bot.settings.token import TokenSettings
from bot.setup.doctor.diagnosis import Diagnosis

_PREFIX = "LINEPIN_"


async def check_variables() -> AsyncIterator[Diagnosis]:
    """Warn of each variable that nearly names a setting. Others may be a platform's, such as Kubernetes'."""
    kinds = (OperationSettings, ServerSettings, TokenSettings)
    known = {field.upper() for kind in kinds for field in kind.model_fields}
    for variable in sorted(os.environ):
        name = variable.upper().removeprefix(_PREFIX)
        if not variable.upper().startswith(_PREFIX) or name in known:
            continue
        for meant in get_close_matches(name, known, n=1, cutoff=0.8):
            message = f"{variable} is not a setting, and is ignored"
            yield Diagnosis("warn", "settings", message, f"Did you mean {_PREFIX}{meant}?")
