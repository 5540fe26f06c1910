"""Changes to Dagster's instance that its configuration does not offer.

Each warehouse's `dagster.yaml` names these classes by module, so a rename needs a migration in `config.py`.
They extend Dagster's private modules, and `tests/instance/test_dagster_internals.py` pins what they need.
"""

from collections.abc import Mapping
from typing import Any

from dagster import DagsterInstance
from dagster._core.instance.ref import InstanceRef


class WarehouseInstance(DagsterInstance):
    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def config_defaults(cls, base_dir: str) -> Mapping[str, Any]:
        return InstanceRef.config_defaults(base_dir)

    def optimize_for_webserver(self, *arguments: Any, **options: Any) -> None:
        """Only the web server calls this, as it starts. It has no setting for middleware."""
        from dagster_webserver.webserver import DagsterWebserver
        from starlette.middleware import Middleware

        from hashgraph_dagster.instance.same_origin import SameOriginMiddleware

        stock = DagsterWebserver.build_middleware
        DagsterWebserver.build_middleware = lambda self: [Middleware(SameOriginMiddleware), *stock(self)]  # type: ignore[method-assign]
        super().optimize_for_webserver(*arguments, **options)


class ClusterInstance(WarehouseInstance):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Pools the connections to PostgreSQL. Otherwise each event opens several of its own.
        DagsterInstance.optimize_for_webserver(self, statement_timeout=0, pool_recycle=60, max_overflow=-1)
