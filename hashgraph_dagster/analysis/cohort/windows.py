"""Which stretches of a hashtag's posts are tested."""

from collections.abc import Iterator

from hashgraph_dagster.analysis.cohort.baseline import PAST_POSTS_PER_DAY, Baseline, is_sufficient, select_baseline
from hashgraph_dagster.analysis.cohort.posts import HashtagPosts

SAMPLE_POSTS = 500  # of a hashtag on one day
# A hashtag is tested on each day on which it is used, if the last MAX_WINDOW_DAYS have MIN_TEST_POSTS or, in a quiet
# week of an established hashtag, the last LOOKBACK_DAYS have MIN_ESTABLISHED_POSTS.
MAX_WINDOW_DAYS, MIN_TEST_POSTS, MIN_ESTABLISHED_POSTS = 7, 12, 100
BURST_DAYS, MAX_THIN_POSTS = 3, 30
# Each window's days, and its fewest and most posts. Longer windows serve thin hashtags, and hold all their posts.
WINDOWS = ((1, 6, SAMPLE_POSTS), (BURST_DAYS, 4, 300), (MAX_WINDOW_DAYS, 4, 100))


def iter_windows(posts: HashtagPosts, day: int) -> Iterator[tuple[int, int, Baseline]]:
    """Yield the first row, the end row and the baseline of each testable window that ends on `day`."""
    end, *starts = posts.day.searchsorted([day + 1, *(day - length + 1 for length, _, _ in WINDOWS)]).tolist()
    sized = {start for start, (_, low, high) in zip(starts, WINDOWS, strict=True) if low <= end - start <= high}
    for start in sorted(sized, reverse=True):
        if not _splits_episode(posts, start, end):
            baseline = select_baseline(posts, start, day)
            if is_sufficient(baseline):
                yield start, end, baseline


def needs_subject_test(posts: HashtagPosts, start: int, end: int) -> bool:
    """A longer window than `BURST_DAYS` adds only drift, unless the hashtag is too thin for the shorter ones."""
    return bool(posts.day[end - 1] - posts.day[start] < BURST_DAYS) or end - start <= MAX_THIN_POSTS


def _splits_episode(posts: HashtagPosts, start: int, end: int) -> bool:
    """A window with only the later days of an episode would prolong it on evidence that has been counted already."""
    if not posts.in_episode[start:end].any():
        return False
    earlier = slice(posts.day.searchsorted(posts.day[start] - 2), start)
    # Of days before the window, only the posts of the past are certain to be loaded.
    return bool((posts.in_episode[earlier] & (posts.rank[earlier] <= PAST_POSTS_PER_DAY)).any())
