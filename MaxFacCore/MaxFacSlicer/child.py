"""The script that runs one job in a child process: `child.py FOLDER`.

It reads `request.json` and one `.npy` for each image, and writes `result.npz`. It reports in lines of ASCII JSON behind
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
    import SimpleITK as sitk

    import maxfac
    from maxfac.imaging.grid import Grid
    from maxfac.imaging.labels import Record, masks_of

    request = json.loads((folder / "request.json").read_text(encoding="utf-8"))
    images = {}
    for name, (origin, steps, size) in request["grids"].items():
        voxels = folder / f"{name}.npy"
        images[name] = Grid(np.array(origin), np.array(steps), tuple(size)).image(np.load(voxels, mmap_mode="r"))
        voxels.unlink()
    job, options = getattr(maxfac, request["job"]), request["options"]
    result = job(**images, **options, progress=lambda share, text: report(share=share, text=text))
    arrays: dict[str, Any]
    if request["job"] == "texture":
        maps = sitk.GetArrayViewFromImage(result).reshape(*result.GetSize()[::-1], -1)
        part, arrays = Grid.of(result), dict(zip(options["features"], np.moveaxis(maps, -1, 0), strict=True))
    else:
        part, masks = masks_of(result)
        arrays = {structure.key: mask for structure, mask in masks.items()}
    np.savez(folder / "result.npz", start=Grid.of(images["image"]).indices(part.origin).round().astype(int), **arrays)
    report(record=asdict(Record.of(result)))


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
