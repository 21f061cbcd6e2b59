"""Writing files and folders so that a crash or a full disk never leaves half of one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same name, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".maxfac-", dir=path.parent))
    earlier = scratch / f"{path.name[:20]}.earlier"
    try:
        yield scratch / path.name
        if (scratch / path.name).is_dir() and path.is_dir():  # no system lets a folder replace another in one step
            path.rename(earlier)
        (scratch / path.name).replace(path)
    finally:
        if earlier.exists() and not path.exists():
            earlier.rename(path)
        shutil.rmtree(scratch, ignore_errors=True)
