"""The pretrained token embeddings that `cohort` compares subjects with."""

import hashlib
import io
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from tokenizers import CompiledTokenizer, Tokenizer
from tqdm import tqdm

from hashgraph_dagster.analysis.arrays import Features
from hashgraph_dagster.errors import ModelUnavailableError
from hashgraph_dagster.tables.cohort import EMBEDDING_MODEL

MATRIX_FILE, TOKENIZER_FILE = "model.safetensors", "tokenizer.json"
MATRIX_SHAPE = (500_353, 256)
MAX_WORD_LENGTH = 300  # A run of Japanese or Chinese has no spaces, and is one word here.
WORDS_PER_BATCH = 100_000


class EmbeddingModel:
    def __init__(self, paths: dict[str, Path]) -> None:
        self.paths = paths

    @cached_property
    def embeddings(self) -> Features:
        """Memory-mapped, since a corpus uses a small part of it. The checksum pins the layout: one tensor, last."""
        path = self.paths[MATRIX_FILE]
        offset = path.stat().st_size - 4 * MATRIX_SHAPE[0] * MATRIX_SHAPE[1]
        return np.asarray(np.memmap(path, np.float32, "r", offset, MATRIX_SHAPE))

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        return Tokenizer.from_file(self.paths[TOKENIZER_FILE]).compile()

    def tokenize_words(self, words: pl.Series) -> pl.Series:
        """Return the token ids of each of `words`, which may start with `#`."""
        bare = words.str.strip_chars_start("#").str.replace_all("_", " ").str.head(MAX_WORD_LENGTH)
        tokens = pl.Series("tokens", [], pl.List(pl.Int32))
        for offset in range(0, len(bare), WORDS_PER_BATCH):
            batch = self._tokenizer.encode_batch(
                bare.slice(offset, WORDS_PER_BATCH).to_list(), add_special_tokens=False
            )
            tokens.append(pl.Series([encoding.ids for encoding in batch], dtype=tokens.dtype))
        return tokens


@cache
def load_embedding_model(directory: str) -> EmbeddingModel:
    """Load the model from `directory` or, if that is empty, from the Hugging Face cache, downloading it once."""
    paths = {name: Path(directory, name) if directory else _download_file(name) for name in EMBEDDING_MODEL.checksums}
    for name, path in paths.items():
        if not path.is_file():
            raise ModelUnavailableError(
                f"embedding_model_directory={directory} has no {name}. It must hold {' and '.join(paths)} of "
                f"{EMBEDDING_MODEL.name}."
            )
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        if checksum != EMBEDDING_MODEL.checksums[name]:
            raise ModelUnavailableError(
                f"{path} has SHA-256 {checksum}, expected {EMBEDDING_MODEL.checksums[name]}. Delete it, and download "
                f"revision {EMBEDDING_MODEL.revision} of {EMBEDDING_MODEL.name} again."
            )
    return EmbeddingModel(paths)


def download_embedding_model(progress: Callable[[str, int, int], None]) -> None:
    """Fill the cache, and report the megabytes to `progress`. The hub's own bar is not shown inside a run."""

    class ProgressAdapter(tqdm):  # type: ignore[misc]
        def display(self, *arguments: object, **options: object) -> None:
            progress("embedding model, MB", int(self.n // 10**6), int((self.total or 0) // 10**6))

    for name in EMBEDDING_MODEL.checksums:
        _download_file(name, partial(ProgressAdapter, file=io.StringIO()))


def _download_file(name: str, tqdm_class: Any = None) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(
            hf_hub_download(EMBEDDING_MODEL.name, name, revision=EMBEDDING_MODEL.revision, tqdm_class=tqdm_class)
        )
    except Exception as error:  # The hub's client raises errors of its own, of its HTTP library and of the system.
        raise ModelUnavailableError(
            f"The embedding model {EMBEDDING_MODEL.name} (530 MB) could not be downloaded from huggingface.co "
            f"({type(error).__name__}). Run again with a network connection, or put its "
            f"{' and '.join(EMBEDDING_MODEL.checksums)} in a directory and pass `--set embedding_model_directory=DIR`."
        ) from None
