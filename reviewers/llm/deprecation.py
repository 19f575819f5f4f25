"""Our words for a model that pydantic-ai lists as deprecated or retired."""

from datetime import date

from pydantic_ai.profiles import ModelDeprecation

from reviewers.llm.model import ModelSpec


def is_retired(notice: ModelDeprecation, today: date) -> bool:
    return notice.retirement_date is not None and notice.retirement_date <= today


def describe_deprecation(spec: ModelSpec, notice: ModelDeprecation, today: date) -> str:
    if is_retired(notice, today):
        return f"{spec.full_name} was retired on {notice.retirement_date}"
    if notice.retirement_date:
        return f"{spec.full_name} is deprecated, and will be retired on {notice.retirement_date}"
    return f"{spec.full_name} is deprecated"


def advise_successor(spec: ModelSpec, notice: ModelDeprecation) -> str:
    successor = f"{spec.provider}:{notice.replacement}" if notice.replacement else "a current model"
    return f"Change to {successor}; see {notice.source_url}"
