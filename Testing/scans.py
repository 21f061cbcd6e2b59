"""Ways to make and alter test scans."""

import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

import maxfac
from maxfac.imaging.grid import Grid, resample


def voxels(image):
    return sitk.GetArrayFromImage(image)


def with_voxels(image, array):
    return Grid.of(image).image(array)


def dice(labels, reference, **options):
    return {value: scores["dice"] for value, scores in maxfac.compare(labels, reference, **options).items()}


def overlap(mask, other):
    return 2 * (mask & other).sum() / (mask.sum() + other.sum())


def ellipsoid(grid, radii_mm, centre=(0, 0, 0)):
    points = grid.points_of(np.ones(grid.shape, bool))
    return (np.linalg.norm((points - centre) / radii_mm, axis=1) < 1).reshape(grid.shape)


def abdomen_to_toes():
    """Whole legs under a stack of the simulator's trunks, and the true labels."""
    from maxfac.simulation.canvas import Canvas, points_of
    from maxfac.simulation.clutter import paint_trunk
    from maxfac.simulation.leg.scans import simulate_legs
    from maxfac.simulation.scanner import Scanner

    legs, truth = simulate_legs(heights_mm=(-90, 810), scanner=Scanner(pixel_mm=1.5, slice_mm=2.0))
    grid, blocks = Grid.of(legs), [voxels(legs)]
    for seed in range(3):
        canvas = Canvas(Grid.centred((0, 0, 0), grid.steps, (*grid.size[:2], 50)), np.random.default_rng(seed))
        paint_trunk(canvas, points_of(canvas.grid))
        blocks.append(np.from_dlpack(canvas.hu).astype(np.int16))
    return grid.image(np.concatenate(blocks)), sitk.ConstantPad(truth, (0, 0, 0), (0, 0, 150))


def read_stl(path):
    """The corners of each triangle."""
    return np.frombuffer(path.read_bytes(), [("", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")], offset=84)[
        "corners"
    ]


def enclosed_mm3(corners):
    """Negative if the triangles face inwards."""
    return np.linalg.det((corners - corners.mean(axis=(0, 1))).astype(float)).sum() / 6


def simulated_head(seed=1, pixel_mm=0.7, width_mm=150, height_mm=105, centre=(0, 5, 8), **findings):
    from maxfac.simulation.head.findings import Findings
    from maxfac.simulation.head.procedural import procedural_head
    from maxfac.simulation.head.scans import Protocol, simulate_head
    from maxfac.simulation.scanner import Scanner

    scanner = Scanner(pixel_mm, pixel_mm, blur_mm=0.35, noise_hu=40, shading_hu=40)
    protocol = Protocol(scanner, width_mm=width_mm, height_mm=height_mm, centre=centre)
    return simulate_head(procedural_head(), Findings(**findings), protocol, np.random.default_rng(seed))


def jaw_dice(labels, reference):
    """Against an outline without crowns: where that holds a tooth, the tooth counts as mandible."""
    found, outlined = voxels(labels), voxels(reference) > 0
    jaw = (found == 1) | ((found == 2) & outlined)
    return overlap(jaw, outlined)


def tube(length_mm=300, radii_mm=(8, 6), cortex_mm=3, tilt=(0, 0, 0), spacing=(0.8, 0.8, 1.0), bow_mm=0):
    """A scan of a hollow bone with an elliptical section, and its labels, as a left fibula."""
    from scipy import ndimage

    turn = Rotation.from_rotvec(tilt, degrees=True).as_matrix()
    grid = Grid.around(np.outer((-0.5, 0.5), length_mm * turn[:, 2]) + 0.13, spacing, 16 + bow_mm)
    index = np.ogrid[*(slice(length) for length in grid.shape)][::-1]
    x, y, z = (
        sum(np.float32(a) * n.astype(np.float32) for a, n in zip(row, index, strict=True)) + np.float32(start)
        for row, start in zip(turn.T @ grid.steps, turn.T @ grid.origin, strict=True)
    )
    x = x - bow_mm * (1 - (2 * z / length_mm) ** 2)
    bone, marrow = (
        (np.hypot(x / (radii_mm[0] - less), y / (radii_mm[1] - less)) < 1) & (abs(z) < length_mm / 2)
        for less in (0, cortex_mm)
    )
    hu = ndimage.gaussian_filter(np.where(bone & ~marrow, 1300, 40).astype(np.float32), 0.5)
    return grid.image(hu.astype(np.int16)), grid.image(bone.astype(np.uint8))


def tilted(scan, degrees=20):
    """The same voxels, as if from a tilted gantry."""
    grid = Grid.of(scan)
    shift = np.outer((0, np.tan(np.radians(degrees)) * grid.spacing[2], 0), (0, 0, 1))
    return Grid(grid.origin, grid.steps + shift, grid.size).image(voxels(scan))


def oblique(scan, degrees=(11, 8, 14.6)):
    """The same patient in the same place, interpolated onto a finer grid that is turned."""
    own, turn = Grid.of(scan), Rotation.from_rotvec(degrees, degrees=True).as_matrix()
    grid = Grid.around(own.corners, [0.7 * own.spacing.min()] * 3, axes=turn)
    reference = grid.place(sitk.Image(grid.size, sitk.sitkUInt8))
    return sitk.Resample(scan, reference, sitk.Transform(), sitk.sitkBSpline, -3024, sitk.sitkFloat32)


def same_part(labels, expected, values):
    """The Dice of some labels together, on the grid of those expected."""
    part = with_voxels(labels, np.isin(voxels(labels), values).view(np.uint8))
    return overlap(resample(part, Grid.of(expected), None) > 0.5, np.isin(voxels(expected), values))


def assert_same(read, scan):
    assert np.array_equal(voxels(read), voxels(scan))
    assert np.allclose(Grid.of(read).corners, Grid.of(scan).corners, atol=2e-3)


def windowed(scan, low, high):
    return with_voxels(scan, ((voxels(scan).clip(low, high) - low) / (high - low)).astype(np.float32))


def as_mri(scan, fat, muscle, marrow):
    hu, noise = voxels(scan), np.random.default_rng(0).normal(0, 20, (2, *voxels(scan).shape))
    signal = np.interp(hu, [-1000, -500, -110, 45, 300, 700], [10, 20, fat, muscle, marrow, 20])
    return with_voxels(scan, np.hypot(signal + noise[0], noise[1]).astype(np.int16))


def rescaled(scan, factor):
    grid = Grid.of(scan)
    return Grid(grid.origin * factor, grid.steps * factor, grid.size).image(voxels(scan))


WRONG_IMAGES = {
    "air": (lambda scan: with_voxels(scan, voxels(scan) % 60 - 1030), "only air"),
    "constant": (lambda scan: scan * 0, "same value"),
    "not a number": (lambda scan: with_voxels(scan, voxels(scan) * np.float32("nan")), "same value"),
    "label map": (lambda scan: sitk.Cast(scan > 900, sitk.sitkInt16), "like a label map"),
    "screenshot": (lambda scan: sitk.Compose([sitk.Cast(scan > 0, sitk.sitkUInt8)] * 3), "colour picture|holds a scan"),
    "one slice": (lambda scan: scan[:, :, :1], "not one 3D scan"),
    "soft-tissue window": (lambda scan: windowed(scan, -160, 240), "export for viewing"),
    "bone window": (lambda scan: windowed(scan, -450, 1050), "export for viewing"),
    "8 bits": (lambda scan: sitk.Cast(windowed(scan, -450, 1050) * 255, sitk.sitkUInt8), "Use the original CT"),
    "metres": (lambda scan: rescaled(scan, 0.001), "in millimetres"),
    "T1": (lambda scan: as_mri(scan, 1000, 400, 750), "CT"),
    "T2": (lambda scan: as_mri(scan, 300, 500, 200), "CT"),
}
"""How to spoil a scan, and what the message must then say."""
