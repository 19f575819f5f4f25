"""What is evaluated: labelled changes, and what a tool said of them. See docs/evaluation.md."""

import json
import posixpath
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from reviewers.base.errors import InputError
from reviewers.base.text import printable
from reviewers.findings.finding import Severity

T = TypeVar("T")
_PULL_URL = re.compile(r"https?://[^/]+/([^/]+/[^/]+)/pull/\d+")
_AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_Text = Annotated[str, Field(min_length=1)]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def _from_root(typed: str) -> str:
    """Any other path would match nothing, and look like a wrong finding."""
    path = posixpath.normpath(typed.replace("\\", "/"))
    if re.match(r"/|\.\./|[A-Za-z]:/", path):
        raise ValueError("should be relative to the repository's root")
    return path


class _Record(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


class Remark(_Record):
    """A label or a finding. They have one shape, so nothing in it tells which tool spoke."""

    path: Annotated[_Text, AfterValidator(_from_root)]
    from_line: PositiveInt
    to_line: PositiveInt | None = None
    side: Annotated[Literal["left", "right"], _AnyCase] = "right"
    note: _Text
    severity: Annotated[Severity | None, _AnyCase] = None
    category: str | None = None

    @property
    def span(self) -> tuple[int, int]:
        """In order: the public labels have a range that runs backwards."""
        ends = self.from_line, self.to_line or self.from_line
        return min(ends), max(ends)

    @property
    def is_defect(self) -> bool:
        if self.severity:
            return self.severity != "low"
        return not (self.category or "").lower().startswith("maintainability")


class Case(_Record):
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
        if not isinstance(record, dict) or "githubPrUrl" not in record:
            return record
        url = _PULL_URL.match(str(record["githubPrUrl"]).strip())
        if not url:
            raise ValueError("githubPrUrl is not the address of a pull request")
        if missing := {"source_commit", "target_commit", "comments"} - record.keys():
            raise ValueError(f"it lacks {', '.join(sorted(missing))}")
        head = str(record["target_commit"]).strip()
        return {
            "id": f"{url[1].replace('/', '__')}@{head[:7]}",  # as the benchmark's own tools name it
            "repo": url[1],
            "base": record["source_commit"],
            "head": head,
            "language": record.get("project_main_language") or "unknown",
            "valid": record["comments"],
        }


class Attempt(_Record):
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
    return load_json(file, dict[str, Attempt])


def read_bytes(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error


def load_json(file: Path, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_python(json.loads(read_bytes(file), object_pairs_hook=_unique))
    except ValidationError as error:
        problems = (_explain(problem["loc"], problem["msg"]) for problem in error.errors()[:5])
        raise InputError(f"{file}: {printable('; '.join(problems))}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}") from error


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Otherwise the last of two entries for a case would silently win."""
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError(f"{Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is set twice")
    return record


def _explain(place: tuple[int | str, ...], message: str) -> str:
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    return f"{name or 'the file'}: {message.removeprefix('Value error, ')}"
