"""The head table in docs/performance.md: `python -m benchmarks.head_speed`, on an otherwise idle machine."""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import TOOLS, in_slicer, measure

CT = Path(__file__).resolve().parents[3] / "shared/data/head/check/chapel_hill_metal.nii.gz"
RUNS = [  # the job, the scan, and whether to time the panel and the console too
    ("mandible", "small.nii.gz", True),
    ("mandible", CT, False),
    ("mandible", "cube.nii.gz", True),
    ("mandible", "large.nrrd", False),
    ("bone", "small.nii.gz", True),
    ("bone", CT, False),
    ("bone", "paper.nii.gz", False),
    ("bone", "large.nrrd", False),
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(sys.executable, "-m", "benchmarks.head_scans", scratch)
        for job, name, with_panel in RUNS:
            scan, labels = Path(scratch) / name, Path(scratch) / "labels.nii.gz"
            seconds, memory, _ = measure(TOOLS / "maxfac", job, scan, "-o", labels, "--device", "cpu")
            more = in_slicer(scan, "DentalAISegmentation", job) if with_panel else ""
            print(f"{job} {scan.name}: command {seconds:.1f} s, {memory:.2f} GB; {more}", flush=True)
    print(measure(sys.executable, "-m", "benchmarks.head_peers")[2])
