"""A job on every scan of a folder, here or on a Dask cluster, with a summary. Running it again resumes it."""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import maxfac
from maxfac.atomic import replacing
from maxfac.choices import check_choices
from maxfac.cohorts.sources import Source, sources_in, stamp_of
from maxfac.errors import MaxFacError, explain
from maxfac.imaging.files.writing import write_result
from maxfac.imaging.labels import Record, masks_of
from maxfac.networks.nnunet.folder import NnUNet, choose_models
from maxfac.progress import Listener, Progress
from maxfac.spreadsheet import write_csv

JOBS = ("mandible", "bone", "dental", "fibula", "ecr", "nnunet")
type Row = dict[str, Any]

_STATE = ".maxfac"
_COLUMNS = ("scan", "series", "status", "message", "result", "model", "seconds")


def batch(
    job: str,
    folder: str | Path,
    output: str | Path,
    *,
    scheduler: str | None = None,
    progress: Listener | None = None,
    **options: Any,
) -> list[Row]:
    """Write one `.seg.nrrd` for each scan, and `summary.csv`. Returns its rows, also for scans that failed.

    The options are the job's. With `scheduler`, the workers must see both folders at the same paths.
    """
    folder, output = Path(folder).resolve(), Path(output).resolve()
    if job not in JOBS:
        raise MaxFacError(f"The job is {job!r}, but must be one of: {', '.join(JOBS)}.")
    if not folder.is_dir() or folder == output:
        raise MaxFacError("Give a folder of scans, and another for the results.")
    check_choices(**{name: value for name, value in options.items() if name not in ("model", "folds", "prior")})
    if not (sources := list(sources_in(folder, output))):
        raise MaxFacError("The folder holds no NIfTI, NRRD, MetaImage or DICOM scan.")
    options = {
        name: value.resolve() if isinstance(value, Path) and value.exists() else value
        for name, value in options.items()
    }
    _settle(output, job, options)

    rows = {source: _earlier(source, output) for source in sources}
    waiting, step = [source for source in sources if rows[source] is None], Progress(progress)
    waiting.sort(key=lambda source: _mark(source, output).exists())
    run = partial(_segment, job, output, options)
    step.part(0, 1, f"Scan 1 of {len(waiting)}")
    try:
        ended = _on_cluster(scheduler, run, waiting) if scheduler else ((one, run(one)) for one in waiting)
        for done, (source, row) in enumerate(ended, 1):
            rows[source] = row
            _summarise(rows, output)
            step.part(done / len(waiting), 1, f"Scan {min(done + 1, len(waiting))} of {len(waiting)}")
    finally:
        summary = _summarise(rows, output)
    return summary


def _settle(output: Path, job: str, options: dict[str, Any]) -> None:
    """A missing model stops the batch at once, and results of different settings never share a folder."""
    model = options.get("model")
    if job in ("dental", "nnunet"):
        identity = NnUNet.find(model or "dentalsegmentator", options.get("folds")).identity
    else:
        identity = " and ".join(one.identity for one in choose_models(job, model) if one)
    own = {name: str(value) for name, value in options.items() if name not in ("model", "device", "precision")}
    settings, file = {"job": job, "model": identity, **_without_defaults(job, own)}, output / _STATE / "settings.json"
    if file.exists() and json.loads(file.read_bytes()) != settings:
        raise MaxFacError("The results folder is from another job, model or settings. Choose a new folder.")
    _write(file, settings)


def _without_defaults(job: str, options: dict[str, str]) -> dict[str, str]:
    defaults = getattr(maxfac, job).__kwdefaults__
    return {name: value for name, value in options.items() if value != str(defaults.get(name))}


def _earlier(source: Source, output: Path) -> Row | None:
    """The row of a scan that needs no new result. One that may have been corrected is never replaced."""
    note, result = output / _STATE / f"{source.key}.json", output / f"{source.key}.seg.nrrd"
    if not result.exists():
        return None
    if not note.exists():
        return _failed("There is a result that this batch has no note of. Delete it to make it again.")
    stored = json.loads(note.read_bytes())
    if stored["scan"] == source.stamp:
        return stored["row"]
    if stored["result"] != stamp_of(result):
        return _failed("The scan has changed, and so has its result. Delete the result to make it again.")
    return None


def _segment(job: str, output: Path, options: dict[str, Any], source: Source) -> Row:
    start, result = time.monotonic(), output / f"{source.key}.seg.nrrd"
    try:
        _mark(source, output).touch()
        stamp = source.stamp
        if job == "ecr":
            if source.tooth is None:
                raise MaxFacError("The scan has no mask beside it. Name the tooth's mask like the scan, plus _tooth.")
            options = options | {"tooth": source.tooth, "with_tooth": True}
        labels = getattr(maxfac, job)(source.read(), **options)
        record, (grid, masks) = Record.of(labels), masks_of(labels)
        row: Row = {
            "status": "done",
            "message": " ".join(record.notices),
            "result": f"./{result.name}",
            "model": record.model,
        }
        volumes = {structure: np.count_nonzero(mask) * grid.voxel_mm3 for structure, mask in masks}
        row |= {f"{one.key}_mm3": round(volumes.get(one, 0.0), 1) for one in record.structures}
        result.unlink(missing_ok=True)  # an outdated one must not come under the new note
        with replacing(result) as scratch:
            write_result(labels, scratch)
            row["seconds"] = round(time.monotonic() - start, 1)
            _write(output / _STATE / f"{source.key}.json", {"scan": stamp, "result": stamp_of(scratch), "row": row})
    except Exception as error:  # whatever one scan does, the others are still wanted
        return _failed(explain(error) or f"The job failed ({type(error).__name__}). Run this scan alone to see why.")
    finally:
        _mark(source, output).unlink(missing_ok=True)
    return row


def _mark(source: Source, output: Path) -> Path:
    """It stays if the scan killed its process. Such a scan goes last, so that it cannot hold up the others for ever."""
    return output / _STATE / f"{source.key}.started"


def _on_cluster(address: str, run: Callable[[Source], Row], sources: list[Source]) -> Iterator[tuple[Source, Row]]:
    """Dask gives a lost worker's scans to the others, and gives up on a scan that several died of."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise MaxFacError("A cluster needs Dask. Install MaxFac with its extra: pip install '.[cluster]'.") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MaxFacError("No Dask scheduler answers at that address. Check it, such as tcp://host:8786.") from error
    with client:
        tasks = {client.submit(run, source, pure=False): source for source in sources}
        for task in as_completed(tasks, loop=client.loop):
            lost = _failed("The workers that tried this scan were lost, or lack MaxFac. Check their memory.")
            yield tasks[task], task.result() if task.status == "finished" else lost


def _failed(message: str) -> Row:
    return {"status": "failed", "message": message}


def _write(path: Path, contents: dict[str, Any]) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(contents), encoding="utf-8")


def _summarise(rows: dict[Source, Row | None], output: Path) -> list[Row]:
    """Behind ./ a name such as 007, 1-2 or =A1 stays text in a spreadsheet."""
    summary = [
        {"scan": f"./{source.place}", "series": source.series or "", **(row or {"status": "waiting"})}
        for source, row in rows.items()
    ]
    columns = list(dict.fromkeys([*_COLUMNS, *(name for row in summary for name in row)]))
    write_csv(output / "summary.csv", columns, [[row.get(name, "") for name in columns] for row in summary])
    return summary
