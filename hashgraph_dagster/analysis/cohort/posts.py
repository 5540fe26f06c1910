"""The profiled posts of one hashtag, as arrays."""

from typing import NamedTuple

import numpy as np
from numba import njit

from hashgraph_dagster.analysis.arrays import Features, Flags, Integers


class ListArray(NamedTuple):
    """List `i` is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Integers
    values: Integers

    def slice_rows(self, start: int, end: int) -> "ListArray":
        offsets = self.offsets[start : end + 1]
        return ListArray(offsets - offsets[0], self.values[offsets[0] : offsets[-1]])


class Profiles(NamedTuple):
    """One entry for each post, ordered by `day` and `rank`."""

    day: Integers
    rank: Integers  # position in the day's random sample, from 1
    day_post_count: Integers  # the hashtag's posts on that day, sampled or not
    author: Integers
    in_background: Integers  # 1 if it is in the day's sample of all tagged posts too
    tokens: ListArray  # rows of the embedding matrix, each once
    companions: ListArray  # hashes of the post's other hashtags

    def slice_rows(self, start: int, end: int) -> "Profiles":
        day, rank, day_post_count, author, in_background = (column[start:end] for column in self[:5])
        tokens, companions = self.tokens.slice_rows(start, end), self.companions.slice_rows(start, end)
        return Profiles(day, rank, day_post_count, author, in_background, tokens, companions)


class HashtagPosts(NamedTuple):
    """`Profiles` with vectors, and with authors, tokens and companions numbered from 0 to index dense counters."""

    day: Integers
    rank: Integers
    day_post_count: Integers
    author: Integers
    in_background: Integers
    tokens: ListArray
    companions: ListArray
    author_count: int
    companion_count: int
    author_hash: Integers  # for each author number
    token_id: Integers  # for each token number, its row of the embedding matrix
    token_weight: Features  # for each token number, its vector's norm, which is near 0 for stop words
    vectors: Features  # unit length, or zero for a post without tokens
    name_vector: Features  # of the hashtag itself
    text_hash: Integers  # equal for posts with the same tokens
    in_episode: Flags  # set as episodes are found, to keep their posts out of later baselines


@njit(cache=True, nogil=True, fastmath=True)
def embed_posts(profiles: Profiles, name_tokens: Integers, embeddings: Features, in_episode: Flags) -> HashtagPosts:
    """Embed each post without `name_tokens`, which every post of the hashtag has whatever its subject."""
    tokens = _remove_values(profiles.tokens, name_tokens)
    post_count = len(profiles.day)
    vectors, text_hash = np.empty((post_count, embeddings.shape[1]), np.float32), np.zeros(post_count, np.int64)
    for post in range(post_count):
        post_tokens = get_list(tokens, post)
        _embed_tokens(post_tokens, embeddings, vectors[post])
        for token in post_tokens:
            text_hash[post] += (token * 0x2545F4914F6CDD1D) ^ (token * token)
    name_vector = np.empty(embeddings.shape[1], np.float32)
    _embed_tokens(name_tokens, embeddings, name_vector)

    token_numbers, token_id = _renumber_values(tokens.values)
    companion_numbers, companion_hashes = _renumber_values(profiles.companions.values)
    author, author_hashes = _renumber_values(profiles.author)
    token_weight = np.empty(len(token_id), np.float32)
    for number, token in enumerate(token_id):
        token_weight[number] = np.sqrt(compute_dot(embeddings[token], embeddings[token]))
    return HashtagPosts(
        profiles.day,
        profiles.rank,
        profiles.day_post_count,
        author,
        profiles.in_background,
        ListArray(tokens.offsets, token_numbers),
        ListArray(profiles.companions.offsets, companion_numbers),
        len(author_hashes),
        len(companion_hashes),
        author_hashes,
        token_id,
        token_weight,
        vectors,
        name_vector,
        text_hash,
        in_episode,
    )


@njit(inline="always")
def get_list(lists: ListArray, row: int) -> Integers:
    return lists.values[lists.offsets[row] : lists.offsets[row + 1]]


@njit(cache=True, fastmath=True)
def compute_dot(left: Features, right: Features) -> float:
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return np.float64(total)


@njit(fastmath=True)
def _embed_tokens(tokens: Integers, embeddings: Features, vector: Features) -> None:
    vector[:] = 0
    for token in tokens:
        row = embeddings[token]
        for index in range(len(vector)):
            vector[index] += row[index]
    scale = np.float32(1 / (np.sqrt(compute_dot(vector, vector)) + 1e-9))
    for index in range(len(vector)):
        vector[index] *= scale


@njit(nogil=True)
def _remove_values(lists: ListArray, removed: Integers) -> ListArray:
    offsets, values, count = np.zeros_like(lists.offsets), np.empty_like(lists.values), 0
    for row in range(len(offsets) - 1):
        for value in get_list(lists, row):
            values[count] = value
            count += value not in removed
        offsets[row + 1] = count
    return ListArray(offsets, values[:count])


@njit(nogil=True)
def _renumber_values(values: Integers) -> tuple[Integers, Integers]:
    """Return each value's number in order of first appearance, and the value of each number."""
    number_by_value, numbers, distinct = {np.int64(-1): -1}, np.empty_like(values), np.empty_like(values)
    for index, value in enumerate(values):
        numbers[index] = number_by_value.setdefault(value, len(number_by_value) - 1)
        distinct[numbers[index]] = value
    return numbers, distinct[: len(number_by_value) - 1]
