"""The operator's settings for the engine, from the environment alone.

No `.env` file is read: in the working directory, the reviewed repository would choose the model's URL.
"""

import os
from pathlib import Path
from typing import Annotated, Self, TypeVar, cast, get_args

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
from reviewers.llm.endpoint import ModelSpec, Provider
from reviewers.rules.skills import skills_in

_WITHOUT_ADDRESS = ("compatible", "azure")
_PROVIDER_KEYS = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "azure": "AZURE_OPENAI_API_KEY",
}


class Settings(BaseSettings):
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
    def _warn_before_stopping(self) -> Self:
        if self.repeat_warn >= self.repeat_stop:
            raise ValueError("LINEPIN_REPEAT_WARN must be less than LINEPIN_REPEAT_STOP")
        return self

    @property
    def config(self) -> Config:
        return Config(
            Size(self.gate_files, self.gate_lines, int(self.gate_bytes), self.gate_commits),
            Limits(
                self.max_rounds,
                self.max_duration_secs,
                self.repeat_warn,
                self.repeat_stop,
                self.max_review_tokens,
                self.max_subagents,
            ),
            skills=skills_in(self.skills_dir) if self.skills_dir else (),
            guard_policy=self.guard_policy,
        )

    @property
    def checks_only(self) -> bool:
        return _is_none(self.model)

    def model_specs(self, override: str | None = None) -> tuple[ModelSpec, ModelSpec] | None:
        """The capable model's and the fast one's. An override stands in for both."""
        capable = override or self.model
        if not capable and self.fast_model:
            raise InputError("LINEPIN_FAST_MODEL needs LINEPIN_MODEL")
        if not capable or _is_none(capable):
            return None
        fast = capable if override or _is_none(self.fast_model) else self.fast_model or capable
        setting = "--model" if override else "LINEPIN_MODEL"
        return self._address(capable, setting), self._address(fast, "LINEPIN_FAST_MODEL")

    def _address(self, spec: str, setting: str) -> ModelSpec:
        provider, name = _provider_of(spec), spec.partition(":")[2].strip()
        if provider not in get_args(Provider) or not name:
            providers = ", ".join(get_args(Provider))
            raise InputError(
                f"{setting} is {spec!r}; expected `none`, or provider:name with one of {providers}"
            )
        ours = provider == self._owner_of_url_and_key(spec)
        url = _base_url(provider, str(self.model_url)) if ours and self.model_url else None
        variable = _PROVIDER_KEYS.get(provider, "")
        own_key = self.model_key.get_secret_value() if ours and self.model_key else None
        key = (own_key or os.environ.get(variable, "")).strip() or None
        if provider in _WITHOUT_ADDRESS and not url:
            raise InputError(f"{setting} is {spec!r}, which needs LINEPIN_MODEL_URL")
        if variable and not key:
            either = "LINEPIN_MODEL_KEY or " if ours else ""
            raise InputError(f"{setting} is {spec!r}, which needs {either}{variable}")
        region = os.environ.get("AWS_REGION") or None  # boto3 itself reads only AWS_DEFAULT_REGION
        return ModelSpec(cast(Provider, provider), name, url, key, self.context_tokens, region)

    def _owner_of_url_and_key(self, spec: str) -> str:
        """They belong to one provider. Another must never be sent them."""
        in_use = [_provider_of(s) for s in (self.model, self.fast_model, spec) if s and not _is_none(s)]
        return next((provider for provider in in_use if provider in _WITHOUT_ADDRESS), in_use[0])


def _base_url(provider: str, typed: str) -> str:
    """People paste whichever address their provider showed them."""
    url = typed.rstrip("/").removesuffix("/chat/completions")
    if provider == "anthropic":
        return url.removesuffix("/messages").removesuffix("/v1")
    if provider == "azure" and not url.endswith("/v1"):
        return url.partition("/openai/")[0].removesuffix("/openai") + "/openai/v1"
    return url


def _provider_of(spec: str) -> str:
    return spec.partition(":")[0].strip().lower()


def _is_none(spec: str | None) -> bool:
    return spec is not None and spec.strip().lower() == "none"


S = TypeVar("S", bound=Settings)


def load(kind: type[S]) -> S:
    """Errors name the variable and never repeat its value, which may be a secret."""
    try:
        return kind()
    except ValidationError as error:
        problems = (
            "".join(f"LINEPIN_{name}: ".upper() for name in problem["loc"][:1])
            + problem["msg"].removeprefix("Value error, ").replace("Field required", "is not set")
            for problem in error.errors()
        )
        raise InputError("\n".join(problems)) from None
