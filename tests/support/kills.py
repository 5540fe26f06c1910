"""Stopping the code under test as a kill would, before a chosen change to the file system."""

import os
import shutil
from contextlib import contextmanager, suppress
from itertools import count

import pytest


class Killed(BaseException):
    pass


@contextmanager
def kill_at_write(index):
    """Raise `Killed` at rename or deletion number `index` and all later ones, so that nothing is cleaned up either."""
    calls = count()

    def wrap_function(function):
        def call_unless_killed(*arguments, **options):
            if index is not None and next(calls) >= index:
                raise Killed
            return function(*arguments, **options)

        return call_unless_killed

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for module, name in ((os, "rename"), (os, "replace"), (os, "unlink"), (shutil, "rmtree")):
            patch.setattr(module, name, wrap_function(getattr(module, name)))
        yield
