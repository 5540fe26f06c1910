# The Dagster instance of this warehouse's cluster. hashgraph writes this file once; edits are kept.
# The addresses stay in the environment: Dagster puts this configuration on its processes' command lines.
telemetry:
  enabled: false

nux:
  enabled: false

instance_class:
  module: hashgraph_dagster.instance.overrides
  class: ClusterInstance

storage:
  postgres:
    postgres_url:
      env: HASHGRAPH_POSTGRES_URL

# A run whose worker or coordinator died goes on from its unfinished steps.
run_retries:
  enabled: true
  max_retries: 3
  retry_on_asset_or_op_failure: false

compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

run_queue:
  dequeue_interval_seconds: 1

# The inbox sensor ticks every few seconds.
retention:
  sensor:
    purge_after_days:
      skipped: 1
      failure: 7
