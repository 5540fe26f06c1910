"""The URLs of a cluster's PostgreSQL and Redis servers. No message quotes a password."""

import os
from importlib.util import find_spec
from urllib.parse import urlsplit

from hashgraph_dagster.errors import HashgraphError, UsageError

POSTGRES_VARIABLE, REDIS_VARIABLE = "HASHGRAPH_POSTGRES_URL", "HASHGRAPH_REDIS_URL"
DRIVER = "postgresql+psycopg2"
CONNECT_TIMEOUT_SECONDS = 10


def require_servers() -> None:
    """Raise a one-line error if a server is unusable. Dagster and Celery would retry, then print a traceback."""
    if not all(map(find_spec, ("dagster_celery", "dagster_postgres", "redis"))):
        raise UsageError("A cluster needs an extra: pip install 'hashgraph-dagster[cluster]'")
    import psycopg2
    import redis

    database = _read_url(
        POSTGRES_VARIABLE, ("postgresql", "postgres", DRIVER), "USER:PASSWORD@HOST/DATABASE"
    ).partition(":")[2]
    broker = _read_url(REDIS_VARIABLE, ("redis", "rediss"), ":PASSWORD@HOST")
    os.environ[POSTGRES_VARIABLE] = (
        f"{DRIVER}:{database}"  # SQLAlchemy would choose another driver than Dagster installs.
    )
    try:
        psycopg2.connect(f"postgresql:{database}", connect_timeout=CONNECT_TIMEOUT_SECONDS).close()
    except psycopg2.ProgrammingError:  # Its message quotes the address.
        raise UsageError(f"{POSTGRES_VARIABLE} is not an address that PostgreSQL understands.") from None
    except psycopg2.OperationalError as error:
        raise HashgraphError(
            f"PostgreSQL at {POSTGRES_VARIABLE} cannot be used: {str(error).splitlines()[0]}"
        ) from None
    try:
        with redis.Redis.from_url(broker, socket_connect_timeout=CONNECT_TIMEOUT_SECONDS) as client:
            client.ping()
    except redis.RedisError as error:
        raise HashgraphError(f"Redis at {REDIS_VARIABLE} cannot be used: {error}") from None


def _read_url(variable: str, schemes: tuple[str, ...], form: str) -> str:
    address = os.environ.get(variable, "")
    try:
        parts = urlsplit(address)
        # A password with a bare @, / or # would be taken for the host or port, which errors do quote.
        if parts.scheme in schemes and parts.port != 0 and address.count("@") == parts.netloc.count("@") <= 1:
            return address
    except ValueError:
        pass
    advice = " Write @ / ? # in a password as %40 %2F %3F %23." if address else ""
    raise UsageError(f"A cluster's warehouse needs {variable} set to {schemes[0]}://{form}.{advice}")
