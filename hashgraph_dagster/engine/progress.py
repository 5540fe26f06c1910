"""The callback by which a long operation reports its progress."""

from collections.abc import Callable

# Called with a label, the number of completed items, and the total.
Progress = Callable[[str, int, int], None]


def ignore_progress(label: str, done: int, total: int) -> None:
    pass
