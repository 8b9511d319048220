"""Sparing the kernel the work of thousands of short-lived files and buffers."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

MEMORY, ROOM = Path("/dev/shm"), 12 * 2**30
# glibc would hand each model's buffers back to the kernel, and then ask for them again.
ALLOCATOR = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=33554432"
    ":glibc.malloc.trim_threshold=268435456:glibc.malloc.top_pad=8388608"
}


@contextmanager
def files_in_memory():
    """Where there is plenty, and unless TMPDIR names a place. They go when the session ends."""
    has_room = os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > ROOM
    if "TMPDIR" in os.environ or not has_room:
        yield
    else:
        with (
            tempfile.TemporaryDirectory(dir=MEMORY, ignore_cleanup_errors=True) as folder,
            pytest.MonkeyPatch.context() as patch,
        ):
            Path(folder).chmod(0o711)  # Postgres may run as another user
            patch.setenv("TMPDIR", folder)
            patch.setattr(tempfile, "tempdir", folder)
            yield
