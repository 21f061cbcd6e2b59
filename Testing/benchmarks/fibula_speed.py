"""The table in docs/performance.md: `python -m benchmarks.fibula_speed [--no-peer]`, on an otherwise idle machine."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHECK = Path(__file__).resolve().parents[3] / "shared/data/leg/check"
TOOLS = Path(sys.executable).parent
REPEATS = 3


def measure(*command):
    """Seconds, the largest process's peak memory in GB, and what it printed."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(output)
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9, output


def median(rows):
    return sorted(rows)[len(rows) // 2]


def nnunet(scan, folder):
    (folder / "in").mkdir(exist_ok=True)
    shutil.copy(scan, folder / "in/scan_0000.nii.gz")
    options = ["-f", "0", "-device", "cpu", "--disable_tta", "-npp", "1", "-nps", "1"]
    places = ["-i", folder / "in", "-o", folder / "out", "-m", folder / "model"]
    return measure(TOOLS / "nnUNetv2_predict_from_modelfolder", *places, *options)


def main(folder, peer):
    # In processes of their own, since a child's peak memory starts at its parent's.
    measure(sys.executable, "-m", "benchmarks.long_scan", folder / "long.nii.gz")
    if peer:
        measure(sys.executable, "-m", "benchmarks.standard_nnunet", folder / "model")
    for scan in (CHECK / "sts_035.nii.gz", CHECK / "visible_human_female.nii.gz", folder / "long.nii.gz"):
        command = [TOOLS / "maxfac", "fibula", scan, "-o", folder / "labels.nii.gz", "--device", "cpu"]
        print(scan.name)
        ours = {}
        for extra in ([], ["--approach", "bilateral"], ["--stl", str(folder)]):
            seconds, memory, output = median([measure(*command, *extra) for _ in range(REPEATS)])
            ours.setdefault("default", seconds)
            print(f"  command {' '.join(extra[:1])}: {seconds:.1f} s, {memory:.2f} GB. {output.splitlines()[-1]}")
        *_, output = measure(sys.executable, "-m", "benchmarks.in_slicer", scan)
        print("  panel {:.1f} s, console {:.1f} s, longest freeze {:.1f} s".format(*map(float, output.split()[-3:])))
        if peer and scan.parent == CHECK:
            seconds, memory, _ = nnunet(scan, folder)
            print(f"  nnU-Net: {seconds:.0f} s, {memory:.2f} GB, {seconds / ours['default']:.1f} times as long")
        sys.stdout.flush()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), not parser.parse_args().no_peer)
