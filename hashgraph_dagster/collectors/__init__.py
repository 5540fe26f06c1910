"""Following live sources into the inbox."""
