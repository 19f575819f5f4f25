"""The operator's settings for the engine, and loading any settings from the environment.

No `.env` file is read: in the working directory, the reviewed repository would choose the model's URL.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, TypeVar, get_args

import platformdirs
from pydantic import (
    AnyHttpUrl,
    BeforeValidator,
    ByteSize,
    DirectoryPath,
    Field,
    FilePath,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from reviewers.base.config import DEFAULT_GATE, Config, GuardPolicy, Limits, Size
from reviewers.base.errors import InputError
from reviewers.llm.model import ModelSpec, Provider
from reviewers.rules.skills import read_skills

_PROVIDERS: tuple[Provider, ...] = get_args(Provider)
_PROVIDERS_NEEDING_URL = ("compatible", "azure")
_KEY_VARIABLES = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "azure": "AZURE_OPENAI_API_KEY",
}


class ModelSpecs(NamedTuple):
    capable: ModelSpec
    fast: ModelSpec


class Settings(BaseSettings):
    """What every command shares. Each field is a variable: `data_dir` is `LINEPIN_DATA_DIR`."""

    model_config = SettingsConfigDict(env_prefix="LINEPIN_", env_ignore_empty=True, str_strip_whitespace=True)

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("linepin"))
    database_url: SecretStr | None = None  # PostgreSQL; without it, SQLite in the data folder

    model: str | None = None
    fast_model: str | None = None
    model_url: AnyHttpUrl | None = None
    model_key: SecretStr | None = None
    context_tokens: Annotated[int, Field(ge=4096)] | None = None

    gate_files: NonNegativeInt = DEFAULT_GATE.files
    gate_lines: NonNegativeInt = DEFAULT_GATE.lines
    gate_bytes: ByteSize = ByteSize(DEFAULT_GATE.bytes)
    gate_commits: NonNegativeInt = DEFAULT_GATE.commits

    max_rounds: PositiveInt = Limits.rounds
    max_duration_secs: Annotated[PositiveFloat, Field(allow_inf_nan=False)] = Limits.seconds
    max_review_tokens: PositiveInt = Limits.review_tokens
    max_subagents: PositiveInt = Limits.subagents
    repeat_warn: Annotated[int, Field(ge=2)] = Limits.repeat_warn
    repeat_stop: PositiveInt = Limits.repeat_stop

    skills_dir: DirectoryPath | None = None
    mcp_file: FilePath | None = None
    guard_policy: Annotated[GuardPolicy, BeforeValidator(lambda text: text.strip().lower())] = "ask"

    @model_validator(mode="after")
    def _check_repeat_limits(self) -> Self:
        if self.repeat_warn >= self.repeat_stop:
            raise ValueError("LINEPIN_REPEAT_WARN must be less than LINEPIN_REPEAT_STOP")
        return self

    @property
    def config(self) -> Config:
        """The engine's configuration, before a repository's rules change it."""
        gate = Size(
            files=self.gate_files,
            lines=self.gate_lines,
            bytes=int(self.gate_bytes),
            commits=self.gate_commits,
        )
        limits = Limits(
            rounds=self.max_rounds,
            seconds=self.max_duration_secs,
            repeat_warn=self.repeat_warn,
            repeat_stop=self.repeat_stop,
            review_tokens=self.max_review_tokens,
            subagents=self.max_subagents,
        )
        skills = read_skills(self.skills_dir) if self.skills_dir else ()
        return Config(gate=gate, limits=limits, skills=skills, guard_policy=self.guard_policy)

    @property
    def checks_only(self) -> bool:
        """Whether the operator chose to have no model, as opposed to forgetting to set one."""
        return _says_none(self.model)

    def model_specs(self, override: str | None = None) -> ModelSpecs | None:
        """Resolve the capable model and the fast one, if there is a model. An override replaces both."""
        capable = override or self.model
        if not capable and self.fast_model:
            raise InputError("LINEPIN_FAST_MODEL needs LINEPIN_MODEL")
        if not capable or _says_none(capable):
            return None
        fast = self.fast_model
        if override or not fast or _says_none(fast):
            fast = capable
        return ModelSpecs(
            capable=self._resolve_model(capable, setting="--model" if override else "LINEPIN_MODEL"),
            fast=self._resolve_model(fast, setting="LINEPIN_FAST_MODEL"),
        )

    def _resolve_model(self, text: str, *, setting: str) -> ModelSpec:
        """Parse `provider:name`, and find its URL and key. Errors name `setting` as the text's source."""
        provider, name = _split_model(text)
        if provider not in _PROVIDERS or not name:
            providers = ", ".join(_PROVIDERS)
            raise InputError(
                f"{setting} is {text!r}; expected `none`, or provider:name with one of {providers}"
            )
        owns_url_and_key = provider == self._owner_of_url_and_key(text)

        url = None
        if owns_url_and_key and self.model_url:
            url = _base_url(provider, str(self.model_url))
        if provider in _PROVIDERS_NEEDING_URL and not url:
            raise InputError(f"{setting} is {text!r}, which needs LINEPIN_MODEL_URL")

        key_variable = _KEY_VARIABLES.get(provider, "")
        if owns_url_and_key and self.model_key:
            key = self.model_key.get_secret_value().strip()
        else:
            key = os.environ.get(key_variable, "").strip()
        if key_variable and not key:
            needed = f"LINEPIN_MODEL_KEY or {key_variable}" if owns_url_and_key else key_variable
            raise InputError(f"{setting} is {text!r}, which needs {needed}")

        return ModelSpec(
            provider=provider,
            name=name,
            url=url,
            key=key or None,
            context_tokens=self.context_tokens,
            region=os.environ.get("AWS_REGION") or None,  # boto3 itself reads only AWS_DEFAULT_REGION
        )

    def _owner_of_url_and_key(self, text: str) -> str:
        """Name the one provider that `model_url` and `model_key` are for. No other may be sent them.

        It is the first provider in use that cannot work without a URL, or else the first in use.
        """
        providers = []
        for model in (self.model, self.fast_model, text):
            if model and not _says_none(model):
                provider, _ = _split_model(model)
                if provider in _PROVIDERS_NEEDING_URL:
                    return provider
                providers.append(provider)
        return providers[0]


def _base_url(provider: str, pasted: str) -> str:
    """Reduce a URL to the base that the provider's SDK expects. People paste whichever they were shown."""
    url = pasted.rstrip("/").removesuffix("/chat/completions")
    if provider == "anthropic":
        return url.removesuffix("/messages").removesuffix("/v1")
    if provider == "azure" and not url.endswith("/v1"):
        resource = url.partition("/openai/")[0].removesuffix("/openai")
        return f"{resource}/openai/v1"
    return url


def _split_model(text: str) -> tuple[str, str]:
    """Split `provider:name`. The name may hold colons of its own."""
    provider, _, name = text.partition(":")
    return provider.strip().lower(), name.strip()


def _says_none(text: str | None) -> bool:
    return text is not None and text.strip().lower() == "none"


S = TypeVar("S", bound=Settings)


def load_settings(kind: type[S]) -> S:
    """Read settings from the environment.

    An error names the variable and never repeats its value, which may be a secret.
    """
    try:
        return kind()
    except ValidationError as error:
        problems = [_describe_problem(problem) for problem in error.errors()]
        raise InputError("\n".join(problems)) from None


def _describe_problem(problem: Mapping[str, Any]) -> str:
    message: str = problem["msg"].removeprefix("Value error, ").replace("Field required", "is not set")
    if not problem["loc"]:  # from a check of several fields, whose message names them
        return message
    variable = f"LINEPIN_{problem['loc'][0]}".upper()
    return f"{variable}: {message}"
