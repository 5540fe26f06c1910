"""The daily schedule."""

from datetime import timedelta

import dagster as dg

from .config import create_refresh_config
from .jobs import JOB_NAME


def create_daily_schedule(timezone: str, days: dg.PartitionsDefinition) -> dg.ScheduleDefinition:
    @dg.schedule(
        "30 0 * * *",
        job_name=JOB_NAME,
        execution_timezone=timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Reads new files, and builds yesterday and every earlier day that is out of date.",
    )
    def daily(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        yesterday = (context.scheduled_execution_time.date() - timedelta(1)).isoformat()
        # Yesterday has no partition until its posts have been read.
        partition_key = yesterday if days.has_partition_key(yesterday) else None
        return dg.RunRequest(partition_key=partition_key, run_config=create_refresh_config(until=yesterday))

    return daily
