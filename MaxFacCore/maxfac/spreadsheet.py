"""CSV files that a spreadsheet opens as they were meant."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from maxfac.atomic import replacing

_FORMULA = re.compile(r"\s*([=@]|[+-](?![\d.]*$))")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """With the mark by which Excel knows UTF-8, and with an apostrophe before text that it would take for a formula."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows(
            [f"'{cell}" if _FORMULA.match(str(cell)) else cell for cell in row] for row in [header, *rows]
        )
