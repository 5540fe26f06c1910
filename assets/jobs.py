"""The jobs."""

from dataclasses import asdict
from typing import Any

import dagster as dg
from pydantic import Field

from hashgraph_dagster.engine.data_docs import write_data_docs
from hashgraph_dagster.instance.liveness import hold_liveness_lock
from hashgraph_dagster.storage.warehouse import Warehouse

from .formatting import create_table_metadata

JOB_NAME = "build_tables"


def create_build_job() -> Any:
    return dg.define_asset_job(
        JOB_NAME,
        # Checks run with their tables regardless. Selecting them would add two events for each.
        selection=dg.AssetSelection.all().without_checks(),
        description="Reads new input, and builds every table for the chosen days.",
    )


def create_data_docs_job(warehouse: Warehouse) -> dg.JobDefinition:
    @dg.op
    def write_pages(context: dg.OpExecutionContext) -> None:
        with hold_liveness_lock(warehouse, "run", context.run.run_id):
            context.add_output_metadata({"first page": dg.MetadataValue.path(write_data_docs(warehouse))})

    @dg.job
    def data_docs() -> None:
        """Writes Great Expectations' Data Docs into the warehouse."""
        write_pages()

    return data_docs


class TrialConfig(dg.Config):
    share: float = Field(default=0.05, gt=0, le=10, description="Planted posts, as a share of a hashtag's own.")
    trials: int = Field(default=3, ge=1, description="How often to plant anew.")
    seed: int = Field(default=1, ge=0)
    donors: str | None = Field(default=None, description="Posts to plant. Else those of unrelated hashtags.")


def create_evaluate_job(warehouse: Warehouse) -> dg.JobDefinition:
    @dg.op
    def plant_and_score(context: dg.OpExecutionContext, config: TrialConfig) -> None:
        from hashgraph_dagster.evaluation.experiment import run_experiment

        with hold_liveness_lock(warehouse, "run", context.run.run_id):
            results = run_experiment(warehouse, config.share, config.trials, config.seed, config.donors)
        context.add_output_metadata({"methods": create_table_metadata([asdict(result) for result in results])})

    @dg.job
    def evaluate() -> None:
        """Plants hijacks in a copy of the posts, and compares the methods at finding them."""
        plant_and_score()

    return evaluate
