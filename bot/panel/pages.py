"""Each page: from the address and the records to a template's values."""

import math
from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlencode

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, ValidationError
from starlette.requests import Request

from bot.panel.auth import AccessDenied
from bot.panel.records import Records
from bot.panel.timeline import Timeline
from bot.panel.trends import FATES, Trends
from reviewers.review.report import ReportStatus

PAGE_SIZE = 50
RunOutcome = Literal["running", ReportStatus, "answered", "done", "cancelled", "failed", "interrupted"]
Number = Annotated[int, Field(gt=0, lt=2**31)]
Values = dict[str, Any]


class Filters(BaseModel):
    repository: str | None = None
    pull: Annotated[Number, BeforeValidator(lambda text: text.removeprefix("#"))] | None = None
    outcome: RunOutcome | None = None
    weeks: Annotated[int, Field(ge=1, le=13)] = 4
    # Where a page starts: after this run, or after this convention.
    before: FiniteFloat | None = None
    id: Annotated[str, Field(pattern=r"^\w+$")] = ""
    after: Number | None = None

    def query(self, **changes: object) -> str:
        values = self.model_dump(exclude_defaults=True) | changes
        return "?" + urlencode({name: value for name, value in values.items() if value})


def runs(request: Request, records: Records) -> Values:
    filters = _filters(request, records)
    start = (math.inf if filters.before is None else filters.before, filters.id)
    found = records.runs(filters.pull, filters.outcome, start, PAGE_SIZE + 1)
    rows = found[:PAGE_SIZE]
    return {
        "filters": filters,
        "rows": rows,
        "outcomes": get_args(RunOutcome),
        "older": filters.query(before=rows[-1].started_at, id=rows[-1].id) if found[PAGE_SIZE:] else None,
        "live": filters.before is None or any(row.outcome == "running" for row in rows),
    }


def run(request: Request, records: Records) -> Values:
    id = request.path_params["id"]
    if not (found := id.isalnum() and records.run(id)):
        raise _not_found("run")
    return {
        "run": found,
        "report": found.report,
        "story": Timeline(found, records.events(found)),
        "latest": records.latest_states(found),
        "live": found.outcome == "running",
    }


def trends(request: Request, records: Records) -> Values:
    filters = _filters(request, records)
    return {"filters": filters, "trends": Trends(records, filters.weeks), "fates": FATES}


def conventions(request: Request, records: Records) -> Values:
    filters = _filters(request, records)
    found = records.conventions(filters.after or 0, PAGE_SIZE + 1)
    rows = found[:PAGE_SIZE]
    later = filters.query(after=rows[-1].number) if found[PAGE_SIZE:] else None
    return {"filters": filters, "rows": rows, "later": later}


def _filters(request: Request, records: Records) -> Filters:
    """Also narrows the records to the repository asked for."""
    given = {name: value.strip() for name, value in request.query_params.items() if value.strip()}
    try:
        filters = Filters.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise AccessDenied(
            400, "That filter is not valid", f"`{problem['loc'][0]}`: {problem['msg']}."
        ) from None
    if filters.repository:
        filters.repository = records.narrow_to(filters.repository)
        if not filters.repository:
            raise _not_found("repository")
    return filters


def _not_found(what: str) -> AccessDenied:
    """The same for what is missing and what is forbidden, so that neither gives the other away."""
    return AccessDenied(
        404, f"No such {what}", "It is not recorded here, or you cannot write to the repository."
    )
