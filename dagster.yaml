# For `dagster dev` in a checkout, which keeps no history. `hashgraph ui` uses the warehouse's own instance.
telemetry:
  enabled: false

nux:
  enabled: false

instance_class:
  module: hashgraph_dagster.instance.overrides
  class: WarehouseInstance
