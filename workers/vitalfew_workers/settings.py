"""What an operator can set. Each field is also a `VITALFEW_*` environment variable."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil
from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from vitalfew.cgroup import memory_quota
from vitalfew.errors import InputError
from vitalfew.limits import Limits
from vitalfew.threads import core_count
from vitalfew_workers.errors import StartupError
from vitalfew_workers.store.connection import Redis, connect

DEFAULT_TENANT = "default"
PATH_PREFIX = r"^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*/?$"
_DEFAULT_PORT = 8000


def _memory_per_core() -> int:
    """Leaves as much as for two more cores to Redis and the API."""
    memory = min(psutil.virtual_memory().total, memory_quota())
    return max(int(memory / (core_count() + 2)), 2 << 30)


class Settings(Limits, BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VITALFEW_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(_DEFAULT_PORT, ge=1, le=65535)
    workers: int = Field(default_factory=core_count, ge=0, le=1024)
    data_dir: Path = Field(default_factory=lambda: user_data_path("vitalfew"))
    redis_url: SecretStr = SecretStr("")
    api_keys: SecretStr = SecretStr("")
    root_path: str = Field("", pattern=PATH_PREFIX)
    keep_alive_seconds: float = Field(10, gt=0)
    retention_seconds: int | None = Field(None, gt=0)
    erase_seconds: int = Field(600, gt=0)
    frozen_seconds: float = Field(10, ge=3)
    max_body_bytes: int = Field(1 << 30, gt=0)
    max_body_pause_seconds: float = Field(30, gt=0)
    max_transit_bytes: int = Field(2 << 30, gt=0)
    max_check_seconds: float = Field(0.4, gt=0)
    max_memory_bytes: int = Field(default_factory=_memory_per_core, gt=0)
    max_store_bytes: int = Field(4 << 30, gt=0)
    max_tenant_bytes: int | None = Field(None, gt=0)
    max_queued_jobs: int = Field(1000, gt=0)
    max_open_requests: int = Field(2000, gt=0)
    max_predict_rows: int = Field(100_000, gt=0)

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

    @property
    def tenants_by_key(self) -> dict[str, str]:
        tenants: dict[str, str] = {}
        api_keys = self.api_keys.get_secret_value()
        for entry in api_keys.split(",") if api_keys else ():
            tenant, colon, key = (text.strip() for text in entry.partition(":"))
            tenant, key = (tenant, key) if colon else (DEFAULT_TENANT, tenant)
            if not tenant or not re.fullmatch(r"[!-~]+", key):
                raise StartupError(
                    "VITALFEW_API_KEYS must be a comma-separated list of tenant:key, "
                    "each key of ASCII characters with no space."
                )
            if tenants.setdefault(key, tenant) != tenant:
                raise StartupError("VITALFEW_API_KEYS gives two tenants the same key.")
        return tenants

    @property
    def tenants(self) -> set[str]:
        return set(self.tenants_by_key.values()) or {DEFAULT_TENANT}

    def environment(self) -> dict[str, str]:
        """This process's, changed so that a program that it starts has these settings."""
        plain = {
            name: value.get_secret_value() if isinstance(value, SecretStr) else value
            for name, value in self
            if value is not None
        }
        return os.environ | {f"VITALFEW_{name.upper()}": str(plain[name]) for name in plain}


def load_settings(options: Mapping[str, Any]) -> Settings:
    """The environment's settings, overridden by those options that are not None."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        raise InputError(f"Setting {name} (VITALFEW_{name.upper()}): {fault['msg']}.") from None
