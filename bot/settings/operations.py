"""The operational settings of `linepin serve` and `linepin worker`: limits, retention and monitoring."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, ByteSize, Field, PositiveInt

from bot.settings.engine import Settings

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class OperationSettings(Settings):
    max_model_calls: Annotated[int, Field(ge=1, le=10_000)] = 64
    job_attempts: PositiveInt = 15
    drain_secs: Seconds = 25
    takeover_secs: Annotated[Seconds, Field(ge=1)] = 10
    catch_up_secs: Seconds = 120  # 0: never

    retention_days: Annotated[int, Field(ge=1, le=3650)] = 90
    git_cache_bytes: ByteSize = ByteSize(20 * 1000**3)

    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    metrics_host: str = "127.0.0.1"
    metrics_port: Annotated[int, Field(ge=1, le=65_535)] | None = None
