"""Helpers, references and servers that the tests and benchmarks share."""
