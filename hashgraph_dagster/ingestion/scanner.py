"""Finding the input files that need to be read."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hashgraph_dagster.engine.code_version import compute_reader_version
from hashgraph_dagster.ingestion.readers.discovery import find_files
from hashgraph_dagster.settings import READER_OPTIONS, Settings
from hashgraph_dagster.storage.atomic_io import compute_checksum, compute_digest, read_cache, write_json
from hashgraph_dagster.storage.raw import open_raw_store
from hashgraph_dagster.storage.raw_manifest import IngestionRecord, Options
from hashgraph_dagster.storage.suppression import SuppressionList
from hashgraph_dagster.storage.warehouse import Warehouse

# A file that changed this recently may still be being written.
MIN_FILE_AGE_SECONDS = 10


@dataclass(frozen=True)
class PendingFile:
    path: str
    stat_signature: list[int]
    content_hash: str
    options: Options
    is_explicit: bool  # named itself, so it is an error if it holds no posts
    # A copy, or a file that was moved, is read in place of the version with its content.
    recorded_path: str
    version: int

    @property
    def size(self) -> int:
        return self.stat_signature[0]


def get_stat_signature(path: str) -> list[int]:
    """What changes when a file does. Except on Windows, the ctime catches a copy that keeps the old size and date."""
    try:
        stat = os.stat(path)  # noqa: PTH116
    except OSError:
        return [0, 0, 0]
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def compute_content_hash(path: str, byte_count: int = sys.maxsize) -> str:
    try:
        return compute_checksum(path, byte_count)
    except OSError:  # Reading it will fail too, and say why.
        return compute_digest(path)


def escape_surrogates(text: str) -> str:
    """A file name need not be valid Unicode."""
    return text.encode(errors="replace").decode()


def _is_old_enough(stat_signature: list[int], min_file_age_seconds: float) -> bool:
    """On Windows the ctime is the creation time, so the mtime counts too. A copy's mtime may be in the future."""
    mtime_age, ctime_age = (time.time() - timestamp / 1e9 for timestamp in stat_signature[1:])
    return not min_file_age_seconds or min(abs(mtime_age), ctime_age) > min_file_age_seconds


class InputScanner:
    """Compares the inbox, the watched paths and those `named` in this call with the raw store."""

    def __init__(
        self, warehouse: Warehouse, settings: Settings, named: Sequence[str] = (), min_file_age_seconds: float = 0
    ) -> None:
        self._cache_path = warehouse.root / "seen-files.json"
        self._cache: dict[str, tuple[list[int], str]] = read_cache(self._cache_path, {})
        self._options = settings.get_values(READER_OPTIONS)
        raw, self._suppressions = open_raw_store(warehouse, settings.timezone), SuppressionList(warehouse)
        self._has_new_options = raw.has_other_options(settings)
        self._incomplete_ids = {record.id for record in raw.find_incomplete_records()}
        # By path and content, the records of the last attempt to read it.
        self._attempts: defaultdict[str, dict[str, list[IngestionRecord]]] = defaultdict(dict)
        self._by_content: dict[str, list[IngestionRecord]] = {}
        for record in sorted(raw.manifest.records, key=lambda record: record.version):
            attempt = self._attempts[record.file].pop(record.content_hash, [])
            attempt = attempt if attempt and attempt[0].read_at == record.read_at else []
            attempt.append(record)
            self._attempts[record.file][record.content_hash] = self._by_content[record.content_hash] = attempt
        self.named_files = find_files(named)
        watched = [] if warehouse.is_demo else [str(warehouse.inbox), *sorted(set(settings.watch) - set(named))]
        found = find_files(watched) | self.named_files
        # A forgotten file stays out even if it grows, until it is named explicitly with other content.
        self._excluded_paths = {
            path
            for path in found
            if not self.named_files.get(path) and path not in self._attempts and self._suppressions.has_source(path)
        }
        signatures = {path: get_stat_signature(path) for path in found if path not in self._excluded_paths}
        self._files = {path: value for path, value in signatures.items() if _is_old_enough(value, min_file_age_seconds)}

    def find_changed_files(self) -> dict[str, list[int]]:
        """Return the stat signature of each file that may need to be read, without opening any."""
        return {
            path: stat_signature
            for path, stat_signature in self._files.items()
            if (content_hash := self._get_cached_hash(path)) is None
            or self._has_new_options
            or self._get_pending_file(path, content_hash)
        }

    def find_pending_files(self) -> list[PendingFile]:
        """Return the files that do need to be read. A new path is not, if another pending file has its content."""
        candidates = (self._get_pending_file(path, self.get_content_hash(path)) for path in self.find_changed_files())
        pending, content_hashes = [], set()
        for file in sorted(filter(None, candidates), key=lambda file: file.path not in self._attempts):
            if file.path in self._attempts or file.content_hash not in content_hashes:
                pending.append(file)
                content_hashes.add(file.content_hash)
        return pending

    def get_content_hash(self, path: str) -> str:
        content_hash = self._get_cached_hash(path) or compute_content_hash(path)
        self._cache[path] = (self._files.get(path, []), content_hash)
        return content_hash

    def has_named_posts(self) -> bool:
        """Return whether any named file was found to hold posts, or has changed since it was read."""
        attempts = (self._by_content.get(self._get_cached_hash(path) or "") for path in self.named_files)
        return any(attempt is None or any(r.post_count or r.forgotten_count for r in attempt) for attempt in attempts)

    def find_suppressed_files(self) -> list[str]:
        """Return the named files that are forgotten sources."""
        return [
            path
            for path in self.named_files
            if path in self._excluded_paths or self._suppressions.has_source(self._get_cached_hash(path) or "")
        ]

    def save_cache(self) -> None:
        """Keep the hashes, so that unchanged files are not opened again."""
        write_json(self._cache_path, {path: entry for path, entry in self._cache.items() if path in self._files})

    def _get_cached_hash(self, path: str) -> str | None:
        stat_signature, content_hash = self._cache.get(path, (None, None))
        return content_hash if stat_signature == self._files.get(path) else None

    def _get_pending_file(self, path: str, content_hash: str) -> PendingFile | None:
        recorded_path = escape_surrogates(path)
        own_attempts = self._attempts.get(recorded_path)
        attempt = next(reversed(own_attempts.values())) if own_attempts else self._by_content.get(content_hash)
        version = attempt[0].version if attempt else 0
        options: Options | None
        if attempt and attempt[0].content_hash == content_hash:
            options = self._get_options_to_retry(path, attempt)
            recorded_path = attempt[0].file if any(record.status == "read" for record in attempt) else recorded_path
        elif self._suppressions.has_source(content_hash):
            return None
        else:  # The settings may have been changed for another file, so a new version is read as the last one was.
            inherits = attempt and path not in self.named_files and _was_successful(attempt)
            options = (_get_pending_options(attempt) or attempt[0].options) if attempt and inherits else self._options
            version += 1
        if options is None:
            return None
        is_explicit = self.named_files.get(path, False)
        return PendingFile(path, self._files[path], content_hash, options, is_explicit, recorded_path, version)

    def _get_options_to_retry(self, path: str, attempt: list[IngestionRecord]) -> Options | None:
        """Return the options to read a known content with, or None if there is no reason to."""
        last, statuses, is_named = attempt[0], {record.status for record in attempt}, path in self.named_files
        if last.options != self._options and (is_named or not _was_successful(attempt)):
            return self._options
        if (is_named and "failed" in statuses) or (statuses == {"skipped"} and self.named_files.get(path)):
            return self._options
        is_outdated = last.reader_version != compute_reader_version() or any(
            r.id in self._incomplete_ids for r in attempt
        )
        return _get_pending_options(attempt) or (last.options if is_outdated else None)


def _get_pending_options(attempt: list[IngestionRecord]) -> Options | None:
    return next((record.pending_options for record in attempt if record.pending_options), None)


def _was_successful(attempt: list[IngestionRecord]) -> bool:
    statuses = {record.status for record in attempt}
    return "read" in statuses and "failed" not in statuses
