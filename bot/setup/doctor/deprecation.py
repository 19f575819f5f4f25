"""Whether a model's provider has deprecated or retired it, by the list that pydantic-ai keeps."""

from datetime import date

from pydantic_ai.profiles import ModelDeprecation

from bot.setup.doctor.diagnosis import Diagnosis
from reviewers.llm.model import ModelSpec
from reviewers.llm.providers import bind


async def check_deprecation(spec: ModelSpec, today: date) -> Diagnosis:
    """Fail a retired model, and warn of one that will be."""
    name = spec.full_name
    notice = await _find_notice(spec)
    if not notice:
        return Diagnosis("ok", "model", f"{name} is not listed as deprecated")
    successor = f"{spec.provider}:{notice.replacement}" if notice.replacement else "a current model"
    fix = f"Change to {successor}; see {notice.source_url}"
    day = notice.retirement_date
    if not day:
        return Diagnosis("warn", "model", f"{name} is deprecated", fix)
    if day > today:
        return Diagnosis("warn", "model", f"{name} is deprecated, and will be retired on {day}", fix)
    return Diagnosis("FAIL", "model", f"{name} was retired on {day}", fix)


async def _find_notice(spec: ModelSpec) -> ModelDeprecation | None:
    binding = bind(spec)
    if binding.http_client:
        await binding.http_client.aclose()
    return binding.model.profile.get("deprecation")
