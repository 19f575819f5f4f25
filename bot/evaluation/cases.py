"""What is evaluated: labelled changes, and what a tool said of them. See docs/evaluation.md."""

import posixpath
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from bot.evaluation.input_files import load_json
from reviewers.base.errors import InputError
from reviewers.findings.finding import Severity

_PULL_URL = re.compile(r"https?://[^/]+/(?P<repo>[^/]+/[^/]+)/pull/\d+")
_CaseInsensitive = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_Text = Annotated[str, Field(min_length=1)]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def _normalise_path(typed: str) -> str:
    """Normalise a path, and refuse one that is not relative to the repository's root.

    Any other would match nothing, and look like a wrong finding.
    """
    path = posixpath.normpath(typed.replace("\\", "/"))
    if re.match(r"/|\.\./|[A-Za-z]:/", path):
        raise ValueError("should be relative to the repository's root")
    return path


class _InputRecord(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


class Remark(_InputRecord):
    """A label or a finding. They have one shape, so nothing in it tells which tool spoke."""

    path: Annotated[_Text, AfterValidator(_normalise_path)]
    from_line: PositiveInt
    to_line: PositiveInt | None = None
    side: Annotated[Literal["left", "right"], _CaseInsensitive] = "right"
    note: _Text
    severity: Annotated[Severity | None, _CaseInsensitive] = None
    category: str | None = None

    @property
    def span(self) -> tuple[int, int]:
        """Its first and last line. They are sorted, since a range in the public labels runs backwards."""
        ends = [self.from_line, self.to_line or self.from_line]
        return min(ends), max(ends)

    @property
    def is_defect(self) -> bool:
        if self.severity:
            return self.severity != "low"
        return not (self.category or "").lower().startswith("maintainability")


class Case(_InputRecord):
    """A change, with the labels that a review of it should find and those that it should not."""

    id: _Text
    repo: Annotated[str, Field(pattern=r"^(\w[\w.-]*/)?\.?\w[\w.-]*$")]
    base: _Text
    head: _Text
    language: _Text = "unknown"
    description: str = ""
    valid: list[Remark]
    rejected: list[Remark] = []

    @model_validator(mode="before")
    @classmethod
    def _from_aacr_bench(cls, record: Any) -> Any:
        """Convert a record in AACR-Bench's format, and leave any other as it is."""
        if not isinstance(record, dict) or "githubPrUrl" not in record:
            return record
        url = _PULL_URL.match(str(record["githubPrUrl"]).strip())
        if not url:
            raise ValueError("githubPrUrl is not the address of a pull request")
        if missing := {"source_commit", "target_commit", "comments"} - record.keys():
            raise ValueError(f"it lacks {', '.join(sorted(missing))}")
        repo = url["repo"]
        head = str(record["target_commit"]).strip()
        return {
            "id": f"{repo.replace('/', '__')}@{head[:7]}",  # as the benchmark's own tools name it
            "repo": repo,
            "base": record["source_commit"],
            "head": head,
            "language": record.get("project_main_language") or "unknown",
            "valid": record["comments"],
        }


class Attempt(_InputRecord):
    """One tool's work on one case."""

    model_config = ConfigDict(extra="forbid")  # a misspelt `failure` must not pass for a clean review

    findings: list[Remark]
    failure: str | None = None
    calls: NonNegativeInt | None = None
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    cost: _Amount | None = None
    seconds: _Amount | None = None
    dropped: list[Remark] = []  # what the verifier removed, for whoever studies a miss
    change: str = ""  # a digest of what was reviewed

    @model_validator(mode="before")
    @classmethod
    def _from_bare_list(cls, record: Any) -> Any:
        return {"findings": record} if isinstance(record, list) else record

    @classmethod
    def failed(cls, reason: str) -> Self:
        return cls(findings=[], failure=reason)


def load_cases(file: Path) -> list[Case]:
    cases = load_json(file, list[Case])
    if not cases:
        raise InputError(f"{file} has no cases")
    repeated, times = Counter(case.id for case in cases).most_common(1)[0]
    if times > 1:
        raise InputError(f"{file}: {times} cases have the id {repeated!r}")
    return cases


def load_attempts(file: Path) -> dict[str, Attempt]:
    """Read a findings file: a tool's attempts, by the case's id."""
    return load_json(file, dict[str, Attempt])
