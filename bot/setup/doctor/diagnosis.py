"""The result of one of the doctor's checks."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnosis:
    level: Literal["ok", "warn", "FAIL"]
    subject: str  # what was checked, such as "git" or "webhook"
    message: str
    fix: str = ""  # what the operator should do about it
