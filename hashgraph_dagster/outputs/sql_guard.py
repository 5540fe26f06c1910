"""Keeping a user's query from writing files. DuckDB's read-only mode protects only the database file."""

import re
from itertools import pairwise

import duckdb

from hashgraph_dagster.errors import UsageError

# These run SQL or call functions that are given as strings, where the tokenizer cannot see a COPY.
DYNAMIC_SQL_FUNCTIONS = re.compile(r"query|json_execute_serialized_sql|\w+_external_resource(_type)?")


def enforce_read_only(con: duckdb.DuckDBPyConnection, sql: str) -> None:
    """Raise `UsageError` if `sql` could write a file, and lock the configuration of `con`."""
    statements = con.extract_statements(sql)
    if len(statements) != 1 or not _is_select(con, statements[0]):
        raise UsageError("The query must be a single SELECT or PIVOT statement.")
    # Unlike `sql`, this text has its Unicode spaces replaced, as the parser saw it.
    for token, next_token in pairwise(_tokenize_sql(statements[0].query)):
        if token == "copy":  # Also valid in a WITH clause.
            raise UsageError('The query must not contain COPY, which writes files. Quote an identifier as "copy".')
        if next_token == "(" and DYNAMIC_SQL_FUNCTIONS.fullmatch(name := token.strip('"')):
            raise UsageError(f"The query must not call {name}(), which can write files.")
    # Otherwise a select could call enable_logging() or enable_profiling() with an output path.
    con.execute("set autoload_known_extensions = false; set lock_configuration = true")


def _is_select(con: duckdb.DuckDBPyConnection, statement: duckdb.Statement) -> bool:
    if statement.type != duckdb.StatementType.MULTI:
        return statement.type == duckdb.StatementType.SELECT
    # Any statement that contains a PIVOT has the type MULTI. DESCRIBE accepts only a select.
    try:
        con.extract_statements(f"describe {statement.query}")
    except duckdb.ParserException:
        return False
    return True


def _tokenize_sql(sql: str) -> list[str]:
    """The lower-case tokens of `sql`, without comments."""
    encoded, tokens = sql.encode(), duckdb.tokenize(sql)  # Offsets count bytes.
    ends = [offset for offset, _ in tokens[1:]] + [len(encoded)]
    return [
        encoded[start:end].decode().strip().lower()
        for (start, kind), end in zip(tokens, ends, strict=True)
        if kind != duckdb.token_type.comment
    ]
