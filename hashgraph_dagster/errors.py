"""Errors whose message is written for the user, and shown without a traceback."""


class HashgraphError(Exception):
    """The work failed."""

    exit_status = 1


class UsageError(HashgraphError):
    """An argument, option or setting is invalid."""

    exit_status = 2


class InputFileError(HashgraphError):
    """An input file cannot be read. The other files still are."""


class UnrecognizedFormatError(InputFileError):
    """An input file is in no known format. One that was found in a directory is only skipped."""


class ModelUnavailableError(HashgraphError):
    """A pretrained model is missing or damaged. The tables that do not need it are still built."""
