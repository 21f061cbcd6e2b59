"""Progress on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from maxfac.progress import Listener

_WIDTH = 60


@contextmanager
def terminal_progress(*, logged: bool = False) -> Iterator[Listener]:
    """One line that rewrites itself. Without a terminal there is nothing or, if `logged`, a line for every tenth."""
    live, shown = sys.stderr.isatty(), ""

    def show(share: float, text: str) -> None:
        nonlocal shown
        line = "" if text == "Done" else f"{text}: {share if live else int(share * 10) / 10:.0%}"
        if line != shown and (live or (logged and line)):
            print(f"{line:{_WIDTH}}" if live else line, end="\r" if live else "\n", file=sys.stderr, flush=True)
        shown = line

    try:
        yield show
    finally:
        show(1, "Done")
