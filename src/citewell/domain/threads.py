"""Keeps native libraries from starting pools of threads that spin while they wait for work.

citewell gives each core a text or a file of its own, so such pools would only take time from
those, and from other processes. The libraries read these variables once, as they load.
"""

import os

POOL_SIZES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def limit_pools() -> None:
    """For citewell's own processes, not for a program that imports it. The user's values stay."""
    for name in POOL_SIZES:
        os.environ.setdefault(name, "1")


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
