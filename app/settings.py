"""The operator's settings, from TABLEWRIGHT_* variables. `make docs` writes docs/settings.md from them."""

import os
import re
from pathlib import Path
from typing import Literal, Self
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


class _Group(BaseSettings):
    """Each group is one table in the docs, where neighbours with the same description share a row."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, hide_input_in_errors=True)


_S3_LOGIN = "By default, found as AWS's own tools find them."


class StorageSettings(_Group):
    data_dir: Path = Field(
        default_factory=_default_data_dir,
        description="The data folder. By default `~/.local/share/tablewright`, or under `XDG_DATA_HOME`.",
    )
    database_url: SecretStr | None = Field(
        None,
        description="`postgresql://user:password@host:5432/name`, with any libpq parameters. "
        "By default, SQLite in the data folder.",
    )
    storage_url: str | None = Field(
        None, description="`s3://bucket` or `s3://bucket/prefix`. By default, files stay in the data folder."
    )
    s3_endpoint_url: str | None = Field(
        None, description="An S3-compatible server. It needs both keys. A missing bucket is created."
    )
    s3_region: str | None = Field(None, description=_S3_LOGIN)
    s3_access_key_id: str | None = Field(None, description=_S3_LOGIN)
    s3_secret_access_key: SecretStr | None = Field(None, description=_S3_LOGIN)
    table_cache_mib: NonNegativeInt = Field(
        10_240, description="Disk for each process's copies of S3 tables."
    )
    inline_retention_hours: float = Field(
        24, gt=0, le=MAX_HOURS, description="How long tables sent with a question are kept."
    )
    answer_cache_hours: NonNegativeFloat = Field(
        168, description="How long answers are cached. 0 turns the cache off."
    )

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


class JobSettings(_Group):
    job_concurrency: int | None = Field(
        None,
        ge=0,
        le=256,
        description="Job questions that a process answers at once: 4, or 1 on the embedded model. "
        "With 0, it only accepts jobs.",
    )
    job_retention_hours: PositiveFloat = Field(168, description="How long a job is kept after it ends.")
    failover_seconds: float = Field(
        30, ge=1, le=3600, description="How long a process may be silent before others take over."
    )


class AccessSettings(_Group):
    api_keys: SecretStr | None = Field(None, description="`name:key,name:key`. Each name is a tenant.")
    allow_open_access: bool = Field(
        False,
        description="Serve beyond loopback without keys. Any host name works unless `ALLOWED_HOSTS` is set.",
    )
    allowed_hosts: str = Field(
        "", description="`api,tables.example`: host names that a service without keys also answers to."
    )
    cors_origins: str = Field(
        "", description="`https://app.example,http://localhost:5173`: web apps that may call from a browser."
    )
    rate_limit_per_minute: PositiveInt | None = Field(
        None, description="Calls for each key, over all processes. Without keys, all callers share it."
    )
    max_active_requests: PositiveInt = Field(32, description="Questions that a process works on at once.")
    max_queued_requests: NonNegativeInt = Field(
        128, description="Requests that each tenant may have waiting."
    )
    queue_seconds: PositiveFloat = Field(120, description="How long a request may wait.")
    mcp_wait_seconds: PositiveFloat = Field(
        50, description="How long before an MCP tool says `still_working`."
    )


class ProcessSettings(_Group):
    log_level: Literal["info", "warning", "error"] = Field(
        "info", description="`info`, `warning` or `error`. Starts and stops are always logged."
    )
    log_format: Literal["auto", "json", "text"] = Field(
        "auto", description="`json` or `text`. `auto` is text only on a terminal."
    )
    log_sensitive_text: bool = Field(
        False, description="Log error messages, which may quote cells, questions and keys."
    )
    otlp_endpoint: str | None = Field(
        None, description="An OpenTelemetry collector, such as `http://collector:4318`."
    )
    drain_seconds: int = Field(25, ge=0, le=86_400, description="Time for work to finish after SIGTERM.")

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


class ModelResourceSettings(_Group):
    llm_max_parallel: PositiveInt = Field(8, description="Calls to one model at once.")
    models_dir: Path | None = Field(
        None,
        description="Downloaded models. By default `~/.cache/tablewright/models`, or under `XDG_CACHE_HOME`.",
    )
    embedded_cache_mib: NonNegativeInt = Field(
        2048, description="Memory for the embedded model's prompt cache."
    )
    embedded_threads: PositiveInt | None = Field(None, description="By default, one for each core.")


class OperatingSettings(StorageSettings, JobSettings, AccessSettings, ProcessSettings, ModelResourceSettings):
    """Those that can't change an answer, so that processes which differ in them share cached answers."""


_CODER = "The model that writes programs."
_REASONER = "The model that plans, and settles doubts."
_VALIDATOR = "The model that judges programs first."
_PACE = "Whether the model is small, or slow. By default, detected."


class ModelSettings(_Group):
    llm_base_url: str | None = Field(
        None, description="An OpenAI-compatible server. Without one, the service runs its embedded model."
    )
    llm_model: str | None = Field(
        None, description="The server's model. For the embedded model, a hub repository or a `.gguf` file."
    )
    llm_api_key: SecretStr | None = Field(None, description="It is sent only to `LLM_BASE_URL`.")
    llm_kind: Kind = Field("auto", description="The kind of server, such as `vllm`.")
    llm_context_tokens: int | None = Field(
        None, ge=1024, description="By default the server's, or 8192 on the embedded model."
    )
    llm_small: bool | None = Field(None, description=_PACE)
    llm_slow: bool | None = Field(None, description=_PACE)
    llm_timeout_seconds: PositiveFloat | None = Field(
        None, description="For one call: 300, or 1800 on the embedded model."
    )
    llm_thinking: bool | None = Field(None, description="Turns the model's thinking on or off.")
    llm_reply_cache: Path | None = Field(None, description="A folder of saved replies, for evaluations.")
    coder_base_url: str | None = Field(None, description=_CODER)
    coder_model: str | None = Field(None, description=_CODER)
    coder_api_key: SecretStr | None = Field(None, description=_CODER)
    reasoner_base_url: str | None = Field(None, description=_REASONER)
    reasoner_model: str | None = Field(None, description=_REASONER)
    reasoner_api_key: SecretStr | None = Field(None, description=_REASONER)
    validator_base_url: str | None = Field(None, description=_VALIDATOR)
    validator_model: str | None = Field(None, description=_VALIDATOR)
    validator_api_key: SecretStr | None = Field(None, description=_VALIDATOR)
    validator_adapter: Path | None = Field(
        None, description="A tuned validator's folder, from `tablewright-finetune export`."
    )
    validator_threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Marks the validator as tuned. Above this probability of a fault, the main model judges. "
        "It overrides the folder's thresholds.",
    )


class EmbeddingSettings(_Group):
    embedding_base_url: str | None = Field(
        None, description="An OpenAI-compatible embeddings server. It needs `EMBEDDING_MODEL`."
    )
    embedding_model: str | None = Field(
        None,
        description="The server's model, or else a hub repository or a `.gguf` file. "
        "`none` turns search by meaning off.",
    )
    embedding_api_key: SecretStr | None = Field(
        None, description="By default `LLM_API_KEY`, if both base URLs are the same."
    )


class AnswerSettings(_Group):
    schema_only: bool = Field(False, description="Keep cell values from the model.")
    switches: Switches = Field(
        Switches(), description='The methods\' options as JSON, such as `{"agent": {"planning": false}}`.'
    )
    max_seconds: PositiveFloat | None = Field(
        None, description="A question's default time budget. Otherwise `effort` decides."
    )


class LimitSettings(_Group):
    max_file_mib: PositiveInt = Field(
        4096, description="One multipart request. Gzip, bzip2 and xz may unpack to 5 times this."
    )
    max_json_mib: PositiveInt = Field(
        16,
        description="Any other request. Parsing JSON delays other requests, so send large tables as files.",
    )
    read_seconds: PositiveFloat | None = Field(None, description="Reading one file: 600 by default.")
    read_memory_mib: int | None = Field(None, ge=256, description="Reading one file: 16384 by default.")
    run_seconds: PositiveFloat = Field(30, description="One run of a program.")
    run_memory_mib: int = Field(4096, ge=256, description="One run's memory.")
    download_seconds: PositiveFloat = Field(300, description="The run that makes a download.")
    max_download_mib: PositiveInt = Field(1024, description="A download's rows, measured as JSON.")
    allow_unisolated_code: bool = Field(False, description="Serve even where the sandbox can't isolate code.")


class Settings(OperatingSettings, ModelSettings, EmbeddingSettings, AnswerSettings, LimitSettings):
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
