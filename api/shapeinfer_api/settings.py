"""What an operator can set. Each field is a `SHAPEINFER_*` variable, and a flag of `shapeinfer serve`."""

from __future__ import annotations

import os
from dataclasses import fields

from pydantic import Field
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from shapeinfer import Limits

PREFIX = "SHAPEINFER_"
_MIB = 1 << 20
_CORE = Limits()


class Settings(BaseSettings):
    """Arguments win over variables, and variables over the defaults."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, frozen=True, hide_input_in_errors=True)

    host: str = Field("127.0.0.1", min_length=1, description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on; 0 takes a free one.")
    workers: int = Field(1, ge=1, description="Server processes. Each has its own pool.")
    root_path: str = Field("", description="The path prefix that a proxy in front takes off, such as /shapes.")
    token: str | None = Field(
        None, min_length=1, repr=False, description="A bearer token that /v1 and /metrics then ask for."
    )
    cors_origins: str = Field("", description="Origins whose pages may call the service, with commas between, or *.")
    access_log: bool = Field(True, description="Log a line for each request. Faults are always logged.")
    plugins: str | None = Field(None, description="Load only these plugins, with commas between.")
    block_plugins: str = Field("", description="Never load these plugins, with commas between.")

    pool_workers: int = Field(
        min(max(os.cpu_count() or 1, 2), 4), ge=1, description="Processes that work on models and costly layers."
    )
    max_queue: int = Field(64, ge=0, description="Requests that may wait for a pool worker.")
    deadline: float = Field(
        60, gt=0, le=86_400, description="Seconds that a request may run in the pool, and that it may wait for it."
    )
    read_timeout: float = Field(30, gt=0, le=86_400, description="Seconds that a client may pause, sending or reading.")
    max_worker_bytes: int = Field(
        8192 * _MIB, ge=0, description="Address space that a pool worker may add once it has started; 0 for any."
    )
    max_header_bytes: int = Field(65_536, ge=1, description="The size of a request's address and headers.")
    max_request_bytes: int = Field(8 * _MIB, ge=1, description="The size of a layer, a batch or a form's text field.")
    max_upload_bytes: int = Field(4096 * _MIB, ge=1, description="The size of a model request, weights included.")
    max_spooled_bytes: int = Field(
        16_384 * _MIB, ge=1, description="The size of all uploads that one server process holds on disk at once."
    )
    max_answer_bytes: int = Field(512 * _MIB, ge=1, description="The size of a JSON answer from the pool.")
    max_batch: int = Field(10_000, ge=1, description="Layers in one batch.")

    max_rank: int = Field(_CORE.max_rank, ge=1, description="Dims of one tensor.")
    max_digits: int = Field(_CORE.max_digits, ge=1, description="Digits in a number.")
    max_expression_length: int = Field(_CORE.max_expression_length, ge=1, description="Characters in an expression.")
    max_expression_depth: int = Field(_CORE.max_expression_depth, ge=1, description="Nesting of an expression.")
    max_tensors_per_layer: int = Field(_CORE.max_tensors_per_layer, ge=1, description="Inputs or outputs of a layer.")
    max_layers: int = Field(_CORE.max_layers, ge=1, description="Layers in a model.")
    max_nesting: int = Field(_CORE.max_nesting, ge=0, description="Nesting of subgraphs and functions.")
    max_expanded_layers: int = Field(
        _CORE.max_expanded_layers, ge=0, description="Layers inferred inside functions, branches and loop bodies."
    )
    max_member_bytes: int = Field(
        _CORE.max_member_bytes, ge=0, description="Unpacked bytes of a member that is read from a zip archive."
    )
    max_value_size: int = Field(
        _CORE.max_value_size, ge=0, description="Elements of a tensor whose value is followed; larger ones lose it."
    )
    max_loop_iterations: int = Field(
        _CORE.max_loop_iterations, ge=0, description="Iterations of a loop that is unrolled; longer ones are not."
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Beside a Service called shapeinfer, Kubernetes sets SHAPEINFER_PORT to its address. That is no setting."""
        variables = env_settings()
        if variables.get("port", "").startswith("tcp://"):
            del variables["port"]
        return init_settings, InitSettingsSource(settings_cls, variables), dotenv_settings, file_secret_settings


def limits_of(settings: Settings) -> Limits:
    """Each of the library's limits is the setting of the same name."""
    return Limits(**{limit.name: getattr(settings, limit.name) for limit in fields(Limits)})
