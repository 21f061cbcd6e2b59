"""The table in docs/performance.md: `python -m benchmarks.fibula_speed [--no-peer]`, on an otherwise idle machine."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import TOOLS, in_slicer, measure, median

CHECK = Path(__file__).resolve().parents[3] / "shared/data/leg/check"
REPEATS = 3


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
        print(" ", in_slicer(scan, "FibulaSegmentation"))
        if peer and scan.parent == CHECK:
            seconds, memory, _ = nnunet(scan, folder)
            print(f"  nnU-Net: {seconds:.0f} s, {memory:.2f} GB, {seconds / ours['default']:.1f} times as long")
        sys.stdout.flush()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), not parser.parse_args().no_peer)
