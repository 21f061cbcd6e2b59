"""Ways to make and alter test scans."""

import numpy as np
import pydicom
import SimpleITK as sitk

import maxfac
from maxfac.imaging.grid import Grid


def voxels(image):
    return sitk.GetArrayFromImage(image)


def with_voxels(image, array):
    return Grid.of(image).image(array)


def dice(labels, reference, **options):
    return {value: scores["dice"] for value, scores in maxfac.compare(labels, reference, **options).items()}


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
        blocks.append(canvas.hu.numpy().astype(np.int16))
    return grid.image(np.concatenate(blocks)), sitk.ConstantPad(truth, (0, 0, 0), (0, 0, 150))


def read_stl(path):
    """The corners of each triangle."""
    return np.frombuffer(path.read_bytes(), [("", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")], offset=84)[
        "corners"
    ]


def enclosed_mm3(corners):
    """Negative if the triangles face inwards."""
    return np.linalg.det((corners - corners.mean(axis=(0, 1))).astype(float)).sum() / 6


def write_dicom(image, folder, skip=()):
    """One file per slice, with no file extension and named against the slices' order."""
    grid, series = Grid.of(image), pydicom.uid.generate_uid()
    folder.mkdir(exist_ok=True)
    for k, pixels in enumerate(voxels(image)):
        if k in skip:
            continue
        data = pydicom.Dataset()
        data.set_pixel_data((pixels + 1024).astype(np.uint16), "MONOCHROME2", 16)
        data.SOPClassUID, data.Modality, data.SeriesInstanceUID = pydicom.uid.CTImageStorage, "CT", series
        data.RescaleIntercept, data.RescaleSlope = -1024, 1
        data.ImagePositionPatient = grid.points([0, 0, k]).round(4).tolist()
        data.ImageOrientationPatient = (grid.steps / grid.spacing).T[:2].ravel().round(6).tolist()
        data.PixelSpacing = grid.spacing[1::-1].round(6).tolist()
        data.save_as(folder / f"{series[-6:]}{9999 - k}", enforce_file_format=True)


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
    return 2 * np.sum(jaw & outlined) / (jaw.sum() + outlined.sum())


def tube(length_mm=300, radii_mm=(8, 6), cortex_mm=3, tilt=(0, 0, 0), spacing=(0.8, 0.8, 1.0), bow_mm=0):
    """A scan of a hollow bone with an elliptical section, and its labels, as a left fibula."""
    from scipy import ndimage
    from scipy.spatial.transform import Rotation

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
