"""The operator's settings, from TABLEWRIGHT_* variables."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError
from rapidfuzz import process

from graphs.switches import Switches
from llms.endpoint import Endpoint, Kind
from llms.records import Role

PREFIX = "TABLEWRIGHT_"
ROLES: tuple[Role, ...] = ("coder", "reasoner", "validator")
NO_MODEL = "none"
MAX_HOURS = 1_000_000
_POSTGRES_URL = re.compile(r"postgres(ql)?(\+psycopg)?://([^/]*@)?(\[[^\]]+\]|[^:/@]*)(:\d+)?/[^/?]+(\?.*)?$")


class StartError(Exception):
    """The service can't start. The message says what to change."""


def _default_data_dir() -> Path:
    base = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".local" / "share") / "tablewright"


class OperatingSettings(BaseSettings):
    """Those that can't change an answer, so that processes which differ in them share cached answers."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Field(default_factory=_default_data_dir)
    database_url: SecretStr | None = None
    storage_url: str | None = None
    s3_endpoint_url: str | None = None
    s3_region: str | None = None
    s3_access_key_id: str | None = None
    s3_secret_access_key: SecretStr | None = None
    table_cache_mib: NonNegativeInt = 10_240
    inline_retention_hours: Annotated[float, Field(gt=0, le=MAX_HOURS)] = 24
    answer_cache_hours: NonNegativeFloat = 168

    job_concurrency: Annotated[int, Field(ge=0, le=256)] | None = None
    job_retention_hours: PositiveFloat = 168
    failover_seconds: Annotated[float, Field(ge=1, le=3600)] = 30

    api_keys: SecretStr | None = None
    allow_open_access: bool = False
    allowed_hosts: str = ""
    cors_origins: str = ""
    rate_limit_per_minute: PositiveInt | None = None
    max_active_requests: PositiveInt = 32
    max_queued_requests: NonNegativeInt = 128
    queue_seconds: PositiveFloat = 120
    mcp_wait_seconds: PositiveFloat = 50

    log_level: Literal["info", "warning", "error"] = "info"
    log_format: Literal["auto", "json", "text"] = "auto"
    log_sensitive_text: bool = False
    otlp_endpoint: str | None = None
    drain_seconds: Annotated[int, Field(ge=0, le=86_400)] = 25

    llm_max_parallel: PositiveInt = 8
    models_dir: Path | None = None
    embedded_cache_mib: Annotated[int, Field(ge=0)] = 2048
    embedded_threads: PositiveInt | None = None

    @field_validator("log_level", "log_format", mode="before")
    @classmethod
    def _in_any_case(cls, word: str) -> str:
        return word.lower()

    @field_validator("otlp_endpoint")
    @classmethod
    def _check_collector(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://[^/@\s?#]+(/[^\s?#]*)?", url):
            raise ValueError("must look like http://collector:4318")
        return url

    @model_validator(mode="after")
    def _check_store(self) -> Self:
        if self.database_url and not _POSTGRES_URL.match(self.database_url.get_secret_value()):
            raise ValueError(f"{PREFIX}DATABASE_URL must look like postgresql://user:password@host:5432/name")
        if self.storage_url and not re.fullmatch(r"s3://[\w.-]+(/[^?#]*)?", self.storage_url):
            raise ValueError(f"{PREFIX}STORAGE_URL must look like s3://bucket or s3://bucket/prefix")
        if bool(self.s3_access_key_id) != bool(self.s3_secret_access_key):
            raise ValueError(f"{PREFIX}S3_ACCESS_KEY_ID and {PREFIX}S3_SECRET_ACCESS_KEY go together")
        if self.s3_endpoint_url:
            endpoint = urlsplit(self.s3_endpoint_url)
            if endpoint.scheme not in ("http", "https") or not endpoint.hostname:
                raise ValueError(f"{PREFIX}S3_ENDPOINT_URL must look like http://host:port")
            # Otherwise the machine's AWS identity would be looked up, and shown to another server.
            if not (self.storage_url and self.s3_access_key_id):
                raise ValueError(
                    f"{PREFIX}S3_ENDPOINT_URL needs {PREFIX}STORAGE_URL and {PREFIX}S3_ACCESS_KEY_ID"
                )
        return self


class Settings(OperatingSettings):
    llm_base_url: str | None = None
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    llm_kind: Kind = "auto"
    llm_context_tokens: Annotated[int, Field(ge=1024)] | None = None
    llm_small: bool | None = None
    llm_slow: bool | None = None
    llm_timeout_seconds: PositiveFloat | None = None
    llm_thinking: bool | None = None
    llm_reply_cache: Path | None = None
    coder_base_url: str | None = None
    coder_model: str | None = None
    coder_api_key: SecretStr | None = None
    reasoner_base_url: str | None = None
    reasoner_model: str | None = None
    reasoner_api_key: SecretStr | None = None
    validator_base_url: str | None = None
    validator_model: str | None = None
    validator_api_key: SecretStr | None = None
    validator_adapter: Path | None = None
    validator_threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    embedding_base_url: str | None = None
    embedding_model: str | None = None
    embedding_api_key: SecretStr | None = None

    schema_only: bool = False
    switches: Switches = Switches()
    max_seconds: PositiveFloat | None = None

    allow_unisolated_code: bool = False
    run_seconds: PositiveFloat = 30
    run_memory_mib: Annotated[int, Field(ge=256)] = 4096
    download_seconds: PositiveFloat = 300
    max_download_mib: PositiveInt = 1024
    max_file_mib: PositiveInt = 4096
    max_json_mib: PositiveInt = 16
    read_seconds: PositiveFloat | None = None
    read_memory_mib: Annotated[int, Field(ge=256)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.tenants_by_key()
        self.host_names()
        self.origins()
        for role in ROLES:
            if getattr(self, f"{role}_model") and not self.endpoint(role):
                name = PREFIX + role.upper()
                raise ValueError(f"{name}_MODEL needs {name}_BASE_URL or {PREFIX}LLM_BASE_URL")
            self.endpoint(role)
        self.embedding_endpoint()
        return self

    @property
    def job_slots(self) -> int:
        """The embedded model answers one call at a time, so more would only hold other questions up."""
        if self.job_concurrency is not None:
            return self.job_concurrency
        return 4 if self.endpoint("coder") else 1

    def endpoint(self, role: Role) -> Endpoint | None:
        """None where the embedded model serves. What is said of the main server applies to it alone."""
        own_url: str | None = getattr(self, f"{role}_base_url")
        own_model: str | None = getattr(self, f"{role}_model")
        key: SecretStr | None = getattr(self, f"{role}_api_key")
        base_url = own_url or self.llm_base_url
        if base_url is None:
            return None
        main_server = base_url == self.llm_base_url
        main_model = main_server and own_model in (None, self.llm_model)
        key = key or (self.llm_api_key if main_server else None)
        return Endpoint(
            base_url=base_url,
            model=self.llm_model if main_model else own_model,
            api_key=key.get_secret_value() if key else None,
            kind=self.llm_kind if main_server else "auto",
            context_tokens=self.llm_context_tokens if main_model else None,
            small=self.llm_small if main_model else None,
            slow=self.llm_slow if main_model else None,
            timeout_seconds=self.llm_timeout_seconds or Endpoint.timeout_seconds,
            thinking=self.llm_thinking if main_model else None,
            max_parallel=self.llm_max_parallel,
        )

    def embedding_endpoint(self) -> Endpoint | None:
        """None where the embedded server makes the vectors. Most chat servers make none."""
        if self.embedding_base_url is None:
            return None
        if self.embedding_model is None:
            raise ValueError(f"{PREFIX}EMBEDDING_BASE_URL needs {PREFIX}EMBEDDING_MODEL")
        key = self.embedding_api_key or (
            self.llm_api_key if self.embedding_base_url == self.llm_base_url else None
        )
        return Endpoint(
            self.embedding_base_url, self.embedding_model, key.get_secret_value() if key else None
        )

    def host_names(self) -> set[str]:
        """As `urlsplit` gives them: in lower case, and an IPv6 address without its brackets."""
        names = (
            {name.strip().lower() for name in self.allowed_hosts.split(",")} if self.allowed_hosts else set()
        )
        if not all(re.fullmatch(r"[\w.-]+|\[[0-9a-f:.]+\]", name) for name in names):
            raise ValueError(
                f"{PREFIX}ALLOWED_HOSTS must look like api,tables.example,[fd00::1], "
                "with no scheme, port or wildcard"
            )
        return {name.strip("[]") for name in names}

    def origins(self) -> set[str]:
        """As browsers send them: in lower case, with no slash at the end and no default port."""
        named = {origin.strip().lower().removesuffix("/") for origin in self.cors_origins.split(",")} - {""}
        if not all(
            re.fullmatch(r"[a-z-]+://([a-z\d_.-]+|\[[0-9a-f:]+\])(:\d+)?", origin) for origin in named
        ):
            raise ValueError(
                f"{PREFIX}CORS_ORIGINS must look like https://app.example,http://localhost:5173, "
                "with no path or wildcard"
            )
        return {re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin) for origin in named}

    def tenants_by_key(self) -> dict[str, str]:
        tenants: dict[str, str] = {}
        for entry in self.api_keys.get_secret_value().split(",") if self.api_keys else ():
            name, _, key = entry.strip().partition(":")
            if not re.fullmatch(r"[\w.@-]{1,64}", name) or not key or key in tenants:
                raise ValueError(f"{PREFIX}API_KEYS must look like name:key,name:key, with no key repeated")
            tenants[key] = name
        return tenants


def load_settings() -> Settings:
    try:
        return Settings()
    except SettingsError as error:
        raise StartError(f"{PREFIX}SWITCHES must be a JSON object.") from error
    except ValidationError as error:
        faults = [
            (f"{PREFIX}{'.'.join(map(str, fault['loc'])).upper()}: " if fault["loc"] else "")
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        ]
        raise StartError("; ".join(faults)) from None


def unknown_settings() -> list[str]:
    """Warnings only: Kubernetes sets variables such as TABLEWRIGHT_PORT for a service of that name."""
    known = [name.upper() for name in Settings.model_fields]
    # These two are a client's. The key on its own, though, is likely a slip that leaves the service open.
    if {f"{PREFIX}URL", f"{PREFIX}API_KEYS"} & os.environ.keys():
        known += ["URL", "API_KEY"]
    warnings = []
    for name in sorted(os.environ):
        if name.startswith(PREFIX) and (rest := name.removeprefix(PREFIX)) not in known:
            close = process.extractOne(rest, known, score_cutoff=80)
            hint = f" Did you mean {PREFIX}{close[0]}?" if close else ""
            warnings.append(f"{name} is not a setting, and is ignored.{hint}")
    return warnings
