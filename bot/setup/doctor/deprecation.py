"""Whether a model's provider has deprecated or retired it, by the list that pydantic-ai keeps."""

from datetime import date

from pydantic_ai.profiles import ModelDeprecation

from bot.setup.doctor.diagnosis import Diagnosis
from reviewers.llm.deprecation import advise_successor, describe_deprecation, is_retired
from reviewers.llm.model import ModelSpec
from reviewers.llm.providers import bind


async def check_deprecation(spec: ModelSpec, today: date) -> Diagnosis:
    """Fail a retired model, and warn of one that will be."""
    notice = await _find_notice(spec)
    if not notice:
        return Diagnosis("ok", "model", f"{spec.full_name} is not listed as deprecated")
    message = describe_deprecation(spec, notice, today)
    fix = advise_successor(spec, notice)
    return Diagnosis("FAIL" if is_retired(notice, today) else "warn", "model", message, fix)


async def _find_notice(spec: ModelSpec) -> ModelDeprecation | None:
    binding = bind(spec)
    if binding.http_client:
        await binding.http_client.aclose()
    return binding.model.profile.get("deprecation")
