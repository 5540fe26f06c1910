"""Counts with their nouns, for the commands, the run logs and the report."""


def format_count(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
