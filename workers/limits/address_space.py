"""Under `ulimit -v`, address space that the allocators only reserve counts as memory in use."""

import os
import sys

_M_ARENA_MAX = -8  # from glibc's malloc.h


def reserve_little_if_capped() -> None:
    """Call it before polars is imported and any thread starts. It frees over 1 GB of the cap."""
    if sys.platform != "linux":
        return
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        return
    import ctypes

    # Polars' jemalloc would keep all that it has freed, and glibc 64 MB for each thread.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "retain:false")
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
