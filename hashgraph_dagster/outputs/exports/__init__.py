"""Graphs and tables as files for other programs, each with a manifest."""
