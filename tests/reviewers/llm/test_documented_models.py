"""The models that the docs recommend are ones that the library knows, and does not list as deprecated."""

import re
from pathlib import Path
from typing import get_args

from pydantic_ai.models import KnownModelName
from pydantic_ai.providers import infer_provider_class

ROOT = Path(__file__).parents[3]
HOSTED_MODEL = re.compile(r"\b(anthropic|openai|gemini):(\w[\w.-]*\w)")


def test_the_docs_name_current_models():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("deploy/**/*.yml")]
    named = {match for page in pages for match in HOSTED_MODEL.findall(page.read_text())}
    assert {provider for provider, _ in named} == {"anthropic", "openai", "gemini"}
    for provider, name in named:
        library_name = provider.replace("gemini", "google")
        assert f"{library_name}:{name}" in get_args(KnownModelName.__value__)
        assert not infer_provider_class(library_name).model_profile(name).get("deprecation"), name
