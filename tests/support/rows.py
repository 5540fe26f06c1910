"""Creating small tables, and asserting the rows that an SQL file returns."""

from hashgraph_dagster.database import execute_sql, load_sql
from hashgraph_dagster.tables import TABLES


def create_table(con, name, columns, rows, **shared_values):
    """Create the table `name` with its declared columns. Those not in `columns` or `shared_values` are null."""
    names = columns.split(", ")
    constants = {column: value for column, value in shared_values.items() if column not in names}
    con.execute(f"create or replace table {name} as {TABLES[name].select_empty()}")
    insert = f"insert into {name} ({', '.join([*names, *constants])}) values ({'?, ' * (len(names) + len(constants))})"
    for row in rows:
        con.execute(insert, [*row, *constants.values()]).fetchall()


def assert_query_rows(con, file, columns, expected, where="true", **parameters):
    """Assert that `sql/<file>.sql` returns the `expected` rows, in any order."""
    actual = execute_sql(con, f"select {columns} from ({load_sql(file)}) where {where}", parameters).fetchall()
    assert len(actual) == len(expected), actual
    for row in expected:
        assert row in actual, f"{row} is not in {actual}"
        actual.remove(row)
