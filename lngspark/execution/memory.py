"""How much memory a job in this process may take."""

from contextlib import suppress
from pathlib import Path

import psutil


def usable_memory() -> int:
    """In a container, psutil sees the host's, and the control group has the limit."""
    free: int = psutil.virtual_memory().available
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            free = min(free, int(Path("/sys/fs/cgroup", limit).read_text()))
    return free
