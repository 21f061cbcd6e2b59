"""Whole legs assembled from public meshes: an Auckland leg, a Utah ankle grafted onto it, and an atlas foot.

No source has all three. The Auckland bones are smooth and end above the foot; the ankles are in their scanned pose.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Grid
from maxfac.simulation.fields import FAR_MM, Field, Mesh, field_of
from maxfac.simulation.leg.shape import LegShape

HELD_OUT = 5
"""The last legs and ankles by name are left out of training, for tests."""

_FOOT_BONES = ("calcaneus", "cuboid", "cuneiform", "navicular", "metatarsal_bone", "phalanx", "forefoot")
_FIBULA_BEARING = np.radians(40)  # at mid-shaft, behind straight lateral


@dataclass(frozen=True)
class _Foot:
    talus: np.ndarray
    bones: Field


def assemble_legs(shapes: Path, *, held_out: bool) -> list[LegShape]:
    """The training legs, or the held-out ones, from the folder that holds `auckland`, `utah_ankles` and the feet."""
    part = slice(-HELD_OUT, None) if held_out else slice(-HELD_OUT)
    legs, ankles = (sorted((shapes / name).glob("*/"))[part] for name in ("auckland", "utah_ankles"))
    if not legs or not ankles:
        raise MaxFacError(f"{shapes} holds no leg meshes. See docs/training.md for the folder's layout.")
    feet = [_read_foot(shapes / name) for name in ("bodyparts3d", "denver_male")]
    return [_assemble(leg, ankle, feet[n % 2]) for n, (leg, ankle) in enumerate(zip(legs, ankles, strict=False))]


def _read_foot(folder: Path) -> _Foot:
    paths = [path for path in sorted(folder.glob("*.ply")) if any(bone in path.name for bone in _FOOT_BONES)]
    return _Foot(Mesh.read(folder / "talus_left.ply").points, field_of([Mesh.read(path) for path in paths], 1.2))


def _read_left(folder: Path, bone: str) -> Mesh:
    path = next(folder.glob(f"{bone}_*.ply"))
    mesh = Mesh.read(path)
    return mesh.at(mesh.points * (-1, 1, 1)) if path.stem.endswith("right") else mesh


def _section(mesh: Mesh, z: float, half_height: float = 6.0) -> np.ndarray:
    near = mesh.points[np.abs(mesh.points[:, 2] - z) < half_height]
    return np.array([*(near.min(axis=0) + near.max(axis=0))[:2] / 2, z])


def _bearing(bones: dict[str, Mesh], z: float, half_height: float = 6.0) -> float:
    x, y, _ = _section(bones["fibula"], z, half_height) - _section(bones["tibia"], z, half_height)
    return float(np.arctan2(y, x))


def _placed(bones: dict[str, Mesh], rotation: Rotation, origin: np.ndarray) -> dict[str, Mesh]:
    return {name: mesh.at(rotation.apply(mesh.points - origin)) for name, mesh in bones.items()}


def _upright_leg(folder: Path) -> dict[str, Mesh]:
    bones = {name: _read_left(folder, name) for name in ("fibula", "tibia", "femur", "patella")}
    heights = bones["tibia"].points[:, 2]
    ankle, knee = _section(bones["tibia"], heights.min() + 14), _section(bones["tibia"], heights.max() - 50)
    bones = _placed(bones, Rotation.align_vectors([0, 0, 1], knee - ankle)[0], ankle)
    return _placed(bones, Rotation.from_euler("z", _FIBULA_BEARING - _bearing(bones, 180, 15)), np.zeros(3))


def _assemble(leg_folder: Path, ankle_folder: Path, foot: _Foot) -> LegShape:
    leg = _upright_leg(leg_folder)
    ankle = {name: _read_left(ankle_folder, name) for name in ("fibula", "tibia", "talus")}
    joint = _section(ankle["tibia"], ankle["talus"].points[:, 2].max() + 2)
    turn = _bearing(leg, 10) - _bearing(ankle, joint[2] + 10) - np.radians(10)
    ankle = _placed(ankle, Rotation.from_euler("z", turn), joint)
    return LegShape(
        fibula=_graft(leg["fibula"], ankle["fibula"], 0.8),
        tibia=_graft(leg["tibia"], ankle["tibia"], 1.2),
        thigh=field_of([leg["femur"], leg["patella"]], 2.0),
        talus=field_of([ankle["talus"]], 1.0),
        foot=foot.bones.moved(*_fit(foot.talus, ankle["talus"].points)),
    )


def _graft(whole: Mesh, end: Mesh, spacing_mm: float) -> Field:
    """Bend the whole bone until it runs into the scanned end, and fade from one to the other below the end's cut."""
    cut = end.points[:, 2].max()
    shift = _section(end, cut - 10) - _section(whole, cut - 10)
    whole = whole.at(whole.points + shift * np.clip(1 - (whole.points[:, 2:] - cut) / 200, 0, 1) ** 2)
    grid = Grid.around(np.concatenate([whole.points, end.points]), [spacing_mm] * 3, FAR_MM)
    distance = whole.distance_on(grid)
    low = (slice(0, int((cut + 5 - grid.origin[2]) / spacing_mm)), *(slice(0, n) for n in grid.shape[1:]))
    z = grid.origin[2] + spacing_mm * np.arange(low[0].stop)[:, None, None]
    distance[low] += np.clip((cut - 3 - z) / 16, 0, 1) * (end.distance_on(grid.part(low)) - distance[low])
    return Field(grid, distance)


def _fit(moving: np.ndarray, fixed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and offset that lay one talus on another: closest points, from several starting pitches."""
    centre, target_centre = moving.mean(axis=0), fixed.mean(axis=0)
    scale = np.ptp(fixed, axis=0).mean() / np.ptp(moving, axis=0).mean()
    source, tree = (moving - centre)[:: len(moving) // 500] * scale, KDTree(fixed)
    fits = []
    for pitch in (0, -25, -50):
        rotation, offset = Rotation.from_euler("xz", [pitch, 20], degrees=True), target_centre
        for _ in range(25):
            gaps, nearest = tree.query(rotation.apply(source) + offset)
            offset = fixed[nearest].mean(axis=0)
            rotation = Rotation.align_vectors(fixed[nearest] - offset, source)[0]
        matrix = rotation.as_matrix() * scale
        fits.append((gaps.mean(), matrix, offset - matrix @ centre))
    return min(fits, key=lambda fit: fit[0])[1:]
