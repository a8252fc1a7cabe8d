"""What an operator can set. Each field is also a `VITALFEW_*` environment variable."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from vitalfew.errors import InputError
from vitalfew.limits import Limits
from vitalfew.threads import core_count
from vitalfew_workers.store import Redis, connect

_DEFAULT_PORT = 8000


class Settings(Limits, BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VITALFEW_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(_DEFAULT_PORT, ge=1, le=65535)
    workers: int = Field(default_factory=core_count, ge=0, le=1024)
    data_dir: Path = Field(default_factory=lambda: user_data_path("vitalfew"))
    redis_url: SecretStr = SecretStr("")
    api_keys: SecretStr = SecretStr("")
    retention_seconds: int | None = Field(None, gt=0)
    max_body_bytes: int = Field(1 << 30, gt=0)
    max_store_bytes: int = Field(4 << 30, gt=0)
    max_queued_jobs: int = Field(1000, gt=0)

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, port: object) -> object:
        """Kubernetes sets VITALFEW_PORT=tcp://… in every pod beside a Service named vitalfew."""
        return _DEFAULT_PORT if str(port).startswith("tcp://") else port

    @property
    def store(self) -> Redis:
        return connect(self.redis_url.get_secret_value())

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})


def load_settings(options: Mapping[str, Any]) -> Settings:
    """The environment's settings, overridden by those options that are not None."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        raise InputError(f"Setting {name} (VITALFEW_{name.upper()}): {fault['msg']}.") from None
