"""Code versions: hashes of the source files, so that none is maintained by hand."""

import ast
import re
from collections.abc import Iterable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import duckdb

from hashgraph_dagster.database import SHARED_SELECT_PATTERN, SQL_DIRECTORY
from hashgraph_dagster.storage.atomic_io import compute_digest
from hashgraph_dagster.tables import Table

PACKAGE = Path(__file__).parents[1]
MACROS = SQL_DIRECTORY / "macros.sql"
# They affect rows only through the declarations and settings that are in the provenance anyway.
# `tables.transforms` is the exception.
UNVERSIONED_MODULES = {"database", "errors", "settings", "storage", "tables"}
DOCUMENTED_NODES = (ast.Module, ast.ClassDef, ast.FunctionDef)
FILE_NAME_PATTERN = re.compile(r"\w{1,64}[./]\w{1,64}")
# Group 1 is a quoted string or name. The rest is white space and comments.
SQL_LAYOUT_PATTERN = re.compile(r"""('[^']*'|"[^"]*")|(?:\s|--.*)+""")


def get_source_path(table: Table) -> Path:
    transform = PACKAGE / "tables" / "transforms" / f"{table.name}.py"
    return transform if transform.exists() else SQL_DIRECTORY / table.stage / f"{table.name}.sql"


@cache
def compute_table_version(table: Table) -> str:
    checks = [(check.value, check.low, check.high, check.rows, check.blocking) for check in table.get_all_checks()]
    views = [SQL_DIRECTORY / "views" / f"{table.name}.sql"] if table.stored_columns else []
    texts = read_sources([get_source_path(table), *views])
    # DuckDB does not promise that its hashes stay the same, and days built before and after a change must not mix.
    hashing = duckdb.__version__.split(".")[:2] if any("hash(" in text for text in texts) else None
    return compute_digest([table.select_empty(), checks, texts, hashing])


@cache
def compute_reader_version() -> str:
    files = [
        *PACKAGE.glob("ingestion/readers/**/*.py"),
        *SQL_DIRECTORY.glob("formats/*.sql"),
        *SQL_DIRECTORY.glob("ingestion/*.sql"),
    ]
    return compute_digest(read_sources(files))


def read_sources(paths: Iterable[Path]) -> list[str]:
    """Return the code of `paths` and of all that they use, without comments, docstrings and layout."""
    sources: dict[Path, str] = {}
    remaining = list(paths)
    while remaining:
        if (path := remaining.pop()) not in sources:
            sources[path], used_paths = _parse_file(path)
            remaining += used_paths
    return sorted(sources.values())


@cache
def _parse_file(path: Path) -> tuple[str, list[Path]]:
    """Return the normalized code of `path`, and the files that it uses directly."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".py":
        tree, used_paths = ast.parse(text), []
        for node in ast.walk(tree):
            if isinstance(node, DOCUMENTED_NODES) and ast.get_docstring(node) is not None:
                node.body = node.body[1:] or [ast.Pass()]
            elif isinstance(node, (ast.Import, ast.ImportFrom, ast.Constant)):
                used_paths += _find_used_files(path, node)
        return ast.unparse(tree), used_paths
    if path.suffix == ".sql":
        sql = SQL_LAYOUT_PATTERN.sub(lambda match: match[1] or " ", text).strip()
        return sql, _find_included_files(sql)
    return text, []


def _find_used_files(path: Path, node: ast.AST) -> list[Path]:
    """Return the modules that `node` imports or, if it is a string, the query or the data file that it names."""
    candidates = []
    if isinstance(node, ast.Import | ast.ImportFrom):
        modules = [alias.name for alias in node.names]
        if isinstance(node, ast.ImportFrom):
            package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
            parent = resolve_name("." * node.level + (node.module or ""), package)
            modules = [parent, *(f"{parent}.{name}" for name in modules)]
        for root, *parts in (module.split(".") for module in modules):
            if root == PACKAGE.name and parts and (parts[0] not in UNVERSIONED_MODULES or "transforms" in parts):
                candidates += [PACKAGE.joinpath(*parts).with_suffix(".py"), PACKAGE.joinpath(*parts, "__init__.py")]
    elif isinstance(node, ast.Constant) and isinstance(node.value, str) and FILE_NAME_PATTERN.fullmatch(node.value):
        candidates = [SQL_DIRECTORY / f"{node.value}.sql" if "/" in node.value else path.parent / node.value]
    return [candidate for candidate in candidates if candidate.is_file()]


def _find_included_files(sql: str) -> list[Path]:
    macro_names = re.findall(r"create macro (\w+)", MACROS.read_text(encoding="utf-8"))
    macro_paths = [MACROS, PACKAGE / "udfs.py"] if any(f"{name}(" in sql for name in macro_names) else []
    return [*macro_paths, *(SQL_DIRECTORY / "shared" / f"{name}.sql" for name in SHARED_SELECT_PATTERN.findall(sql))]
