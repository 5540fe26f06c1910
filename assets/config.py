"""The configuration of a run, and the `BuildRequest` that each of its steps derives from it."""

import time
from datetime import UTC, datetime
from typing import Any

import dagster as dg
from pydantic import Field

from hashgraph_dagster.engine.request import BuildRequest
from hashgraph_dagster.ingestion.scanner import MIN_FILE_AGE_SECONDS

GRAPH_NAME = "tables"


class BuildConfig(dg.Config):
    refresh: bool = Field(
        default=False,
        description="Build what is out of date, up to the last selected day, instead of exactly what is selected.",
    )
    until: str | None = Field(default=None, description="With `refresh`, the last day to build.")
    paths: list[str] = Field(default=[], description="Inputs to read besides the inbox and the watched paths.")
    settle_seconds: float = Field(default=MIN_FILE_AGE_SECONDS, description="Leave files that changed this recently.")


def create_refresh_config(**values: Any) -> dg.RunConfig:
    """Return the configuration of a run that builds what is out of date. `values` are fields of `BuildConfig`."""
    return dg.RunConfig(ops={GRAPH_NAME: BuildConfig(refresh=True, **values)})


def get_selected_days(context: dg.OpExecutionContext) -> tuple[str, str] | None:
    """Return the first and last day of the run's partition range, if it has one."""
    tags = context.run.tags
    first_day = tags.get("dagster/asset_partition_range_start") or tags.get("dagster/partition")
    return (first_day, tags.get("dagster/asset_partition_range_end", first_day)) if first_day else None


def create_request(context: dg.OpExecutionContext, config: BuildConfig) -> BuildRequest:
    """All steps of a run get equal requests, in whichever process they execute."""
    assets = context.assets_def
    # Running a check alone builds its table again: checks come before publishing.
    selected_keys = assets.keys | {key.asset_key for key in assets.check_keys}
    first_day, last_day = get_selected_days(context) or ("0", config.until or "9")
    record = context.instance.get_run_record_by_id(context.run.run_id)
    return BuildRequest(
        tables=[key.to_user_string() for key in selected_keys],
        first_day="0" if config.refresh else first_day,
        last_day=last_day,
        force=not config.refresh,
        paths=config.paths,
        min_file_age_seconds=config.settle_seconds,
        requested_at=datetime.fromtimestamp((record and record.start_time) or time.time(), UTC).isoformat(),
    )
