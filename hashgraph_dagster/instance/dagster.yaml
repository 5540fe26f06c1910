# The Dagster instance of this warehouse. hashgraph writes this file once; edits are kept.
telemetry:
  enabled: false

nux:
  enabled: false

instance_class:
  module: hashgraph_dagster.instance.overrides
  class: WarehouseInstance

event_log_storage:
  module: hashgraph_dagster.instance.event_log
  class: PooledSqliteEventLog
  config:
    base_dir:
      env: DAGSTER_HOME

compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

run_queue:
  # Each run may use `memory_limit`, which is up to half the machine's memory.
  max_concurrent_runs: 2
  dequeue_interval_seconds: 1

# The inbox sensor ticks every few seconds.
retention:
  sensor:
    purge_after_days:
      skipped: 1
      failure: 7
