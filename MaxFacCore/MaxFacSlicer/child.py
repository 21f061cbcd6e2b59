"""The script that runs one job in a child process: `child.py FOLDER`.

It reads `request.json` and `scan.npy` from the folder and writes `masks.npz`. It reports in lines of ASCII JSON behind
a marker, since libraries print to the same pipe. It ends by itself when the folder or Slicer is gone.
"""

import json
import os
import shutil
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

MARKER = "@maxfac "


def report(**fields: Any) -> None:
    sys.stdout.write(f"\n{MARKER}{json.dumps(fields)}\n")
    sys.stdout.flush()


def watch(folder: Path) -> None:
    """Killing Slicer's Python launcher does not kill the interpreter under it, and a crash kills nothing."""
    try:
        while folder.exists():
            report(pid=os.getpid())
            time.sleep(0.25)
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def work(folder: Path) -> None:
    from dataclasses import asdict

    import numpy as np

    import maxfac
    from maxfac.imaging.grid import Grid
    from maxfac.imaging.labels import Record, masks_of

    request = json.loads((folder / "request.json").read_text(encoding="utf-8"))
    grid = Grid(np.array(request["origin"]), np.array(request["steps"]), tuple(request["size"]))
    image = grid.image(np.load(folder / "scan.npy", mmap_mode="r"))
    (folder / "scan.npy").unlink()
    job = getattr(maxfac, request["job"])
    labels = job(image, **request["options"], progress=lambda share, text: report(share=share, text=text))
    part, masks = masks_of(labels)
    arrays: dict[str, Any] = {structure.key: mask for structure, mask in masks.items()}
    np.savez(folder / "masks.npz", start=grid.indices(part.origin).round().astype(int), **arrays)
    report(record=asdict(Record.of(labels)))


def main(folder: Path) -> None:
    from maxfac.errors import NotFoundError, explain

    threading.Thread(target=watch, args=(folder,), daemon=True).start()
    try:
        work(folder)
    except Exception as error:
        message = explain(error)
        if message is None:
            message = f"The job failed ({type(error).__name__}: {error}). Please report this, with Slicer's log."
            report(trace=traceback.format_exc())
        report(error=message, notFound=isinstance(error, NotFoundError))
    os._exit(0)  # unloading torch would take longer than the user should wait


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parent.parent)  # a checkout's folder is not on a child's path
    main(Path(sys.argv[1]))
