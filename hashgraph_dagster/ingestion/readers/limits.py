"""Limits far above any real collection. Input beyond them is refused, since it could fill the memory or the disk."""

MAX_RECORD_BYTES = 32 << 20  # a page of 500 posts with every expansion has about 5 MB
MAX_TEXT_BYTES = 200_000  # X allows 25,000 characters
MAX_NESTING_DEPTH = 8
MAX_BAD_RECORDS = 250_000  # in a file where they outnumber the good ones
# Posts shrink by 5 to 20 times. Small files may have any ratio.
MAX_COMPRESSION_RATIO = 500
RATIO_EXEMPT_BYTES = 128 << 20
MAX_WORKBOOK_BYTES = 2 << 30  # unpacked; a sheet is held in memory whole
# How far into a file its header, or its first recognisable record, may be.
MAX_TITLE_LINES = 50
MAX_SEARCHED_RECORDS = 1000
