"""How much the package takes on before it refuses."""

import os
import sys
from pathlib import Path

from eigenfaces.errors import LimitError

MAX_IMAGE_PIXELS = 150_000_000
MAX_FRAME_PIXELS = 36_000_000  # 8K video
MAX_FILE_BYTES = 1 << 30
MAX_FACE_PIXELS = 1024 * 1024
MAX_ARCHIVE_BYTES = 16 << 30
MAX_ARCHIVE_FILES = 2_000_000
MAX_EXPANSION_RATIO = 200
# Below this, an archive of unusually compressible images is harmless.
HARMLESS_BYTES = 128 << 20

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory_limit() -> float:
    """Bytes that this process may use: the machine's, its container's or its own cap."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    limits = [
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
        resource.getrlimit(resource.RLIMIT_DATA)[0],
    ]
    if _CONTAINER_LIMIT.exists() and (cap := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        limits.append(int(cap))
    return min(limit for limit in limits if limit > 0)


def require_memory(needed: float, work: str, advice: str = "Use a smaller `size`.") -> None:
    """Refuse `work` at once instead of being killed halfway through it."""
    if needed > HARMLESS_BYTES and needed > (limit := memory_limit()):
        raise LimitError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory and "
            f"{limit / 1e9:.1f} GB is available. {advice}"
        )


def check_expansion(name: str, packed: int, unpacked: int, files: int) -> None:
    """Refuse an archive that unpacks to far more than any set of faces would."""
    allowed = min(MAX_ARCHIVE_BYTES, max(HARMLESS_BYTES, packed * MAX_EXPANSION_RATIO))
    if unpacked > allowed or files > MAX_ARCHIVE_FILES:
        raise LimitError(
            f"{name} expands past the limit for an archive of its size ({allowed / 1e6:,.0f} MB, "
            f"{MAX_ARCHIVE_FILES:,} files). If you trust it, unpack it and give the folder."
        )
