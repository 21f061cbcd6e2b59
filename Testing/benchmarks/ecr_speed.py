"""The resorption tables in docs/performance.md: `python -m benchmarks.ecr_speed`, on an otherwise idle machine."""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import TOOLS, in_slicer, measure

DATA = Path(__file__).resolve().parents[3] / "shared/data"


def write_scans(folder):
    """The real molar with its mask; the demo's tooth; and that jaw in a cube of 660 voxels of 76 µm, with noise."""
    import numpy as np
    import SimpleITK as sitk

    from benchmarks.tooth_scans import carved_molar
    from maxfac.imaging.grid import Grid, resample
    from maxfac.simulation.tooth.jaw import sample_jaw
    from maxfac.simulation.tooth.scans import Imaging, scan_tooth
    from maxfac.simulation.tooth.tissues import Findings

    molar, labels = carved_molar(DATA)
    rng, jaw = np.random.default_rng(0), sample_jaw(Findings(calcified=True))
    small, wide = (
        scan_tooth(jaw, Imaging(), *size[:1], np.eye(3), rng, size[1])[0] for size in ((0.15, 6), (0.25, 22))
    )
    grid = Grid.centred((0, 0, 0), 0.076 * np.eye(3), [660] * 3)
    cube = resample(wide, grid, None).astype(np.int16)
    for layer in cube:
        layer += (80 * rng.standard_normal(layer.shape, np.float32)).astype(np.int16)
    images = {"molar.nii.gz": molar, "mask.nii.gz": labels > 0, "small.nii.gz": small, "cube.nrrd": grid.image(cube)}
    for name, image in (images | {"cube.nii.gz": images["cube.nrrd"]}).items():
        sitk.WriteImage(image, Path(folder) / name, compressionLevel=1)


def lesions(folder):
    for name in ("small.nii.gz", "cube.nrrd", "cube.nii.gz"):
        seconds, memory, _ = measure(
            TOOLS / "maxfac", "ecr", folder / name, "--point=0,0,0", "-o", folder / "out.nii.gz"
        )
        more = in_slicer(folder / name, "ECRTexture") if name != "cube.nii.gz" else ""
        print(f"ecr {name}: command {seconds:.1f} s, {memory:.2f} GB; {more}", flush=True)


def textures(folder):
    command = [
        TOOLS / "maxfac",
        "texture",
        folder / "molar.nii.gz",
        "--mask",
        folder / "mask.nii.gz",
        "-o",
        folder / "maps.nrrd",
    ]
    for features in (["--features", "lgre,hgre"], []):
        ours, theirs = (measure(*command, *features, "--engine", engine) for engine in ("maxfac", "itk"))
        print(
            f"texture {features or 'all'}: {ours[0]:.2f} s, {ours[1]:.2f} GB;",
            f"ITK {theirs[0]:.0f} s, {theirs[1]:.2f} GB; {theirs[0] / ours[0]:.0f} times",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(sys.executable, "-c", "import sys, benchmarks.ecr_speed as b; b.write_scans(sys.argv[1])", scratch)
        lesions(Path(scratch))
        textures(Path(scratch))
