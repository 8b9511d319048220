"""Tests that need a program which a contributor may not have."""

import os

import pytest


def require(found, name, consequence):
    """Gives what was found. Without it the test is skipped, or fails under TEST_EVERYTHING."""
    if not found:
        assert not os.environ.get("TEST_EVERYTHING"), f"{name} is not installed."
        pytest.skip(f"{name} is not installed, so {consequence}.")
    return found
