"""Erasing authors, posts and sources, and replacing accounts with pseudonyms."""
