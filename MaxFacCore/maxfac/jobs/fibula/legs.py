"""Sorting the first step's pieces of bone into legs. A gap in a bone loses none of it; a stray piece joins no leg."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from maxfac.imaging.grid import Grid, long_axis
from maxfac.jobs.fibula.coarse import Overview, body_cores

_LEAST_PIECE_MM3 = 150
_LEAST_FIBULA_MM3 = 600
_LEAST_TIBIA_MM3 = 2000
_FURTHEST_FROM_TIBIA_MM = 45
_LONGEST_MM = 520
_TRUNK_WIDTH_MM = 310


@dataclass(frozen=True)
class Leg:
    """The centres of each bone's coarse voxels."""

    fibula: np.ndarray
    tibia: np.ndarray


def find_legs(overview: Overview) -> list[Leg]:
    """Each tibia with the fibula beside it, the largest fibula first."""
    grid = overview.grid
    tibias = [bone for bone in _bones(_pieces(overview.tibia, grid)) if len(bone) * grid.voxel_mm3 >= _LEAST_TIBIA_MM3]
    trees = [KDTree(tibia) for tibia in tibias]
    beside: list[list[np.ndarray]] = [[] for _ in tibias]
    for piece in _pieces(overview.fibula, grid) if tibias else []:
        distances = [np.quantile(tree.query(piece)[0], 0.25) for tree in trees]
        n = int(np.argmin(distances))
        # A further piece that runs on above the knee is the popliteal artery.
        overshoots = beside[n] and piece[:, 2].max() > tibias[n][:, 2].max() + 30
        if distances[n] < _FURTHEST_FROM_TIBIA_MM and not overshoots:
            beside[n].append(piece)
    legs = [Leg(max(_bones(pieces), key=len), tibia) for pieces, tibia in zip(beside, tibias, strict=True) if pieces]
    legs = sorted(
        (leg for leg in legs if _plausible(leg, grid) and not _in_trunk(leg, overview)),
        key=lambda leg: -len(leg.fibula),
    )
    return [leg for leg in legs if _level(leg.tibia, legs[0].tibia)]


def _level(one: np.ndarray, other: np.ndarray) -> bool:
    """A patient's other leg lies beside the first, not above or below it."""
    return bool(one[:, 2].min() <= other[:, 2].max() and other[:, 2].min() <= one[:, 2].max())


def _pieces(mask: np.ndarray, grid: Grid) -> list[np.ndarray]:
    labels, _ = ndimage.label(mask, np.ones((3, 3, 3)))
    pieces = [grid.part(box).points_of(labels[box] == n) for n, box in enumerate(ndimage.find_objects(labels), 1)]
    return sorted((piece for piece in pieces if len(piece) * grid.voxel_mm3 >= _LEAST_PIECE_MM3), key=len, reverse=True)


def _bones(pieces: list[np.ndarray]) -> list[np.ndarray]:
    """Join pieces that continue one another, however long the gap: an earlier harvest leaves only a fibula's ends."""
    bones: list[np.ndarray] = []
    for piece in pieces:
        fits = [(misfit, n) for n, bone in enumerate(bones) if (misfit := _misfit(bone, piece)) < 1]
        if fits:
            n = min(fits)[1]
            bones[n] = np.concatenate([bones[n], piece])
        else:
            bones.append(piece)
    return bones


def _misfit(bone: np.ndarray, piece: np.ndarray) -> float:
    """How far the piece lies off the bone's line, as a share of what is allowed at its distance."""
    axis = bone_axis(bone)
    along, offset = bone @ axis, piece.mean(axis=0) - bone.mean(axis=0)
    place = piece.mean(axis=0) @ axis
    beyond = max(along.min() - place, place - along.max(), 0)
    if np.ptp(np.concatenate([along, piece @ axis])) > _LONGEST_MM:
        return np.inf
    slack = 0.08 if np.ptp(along) > 120 else 0.25  # a short piece points less surely
    return float(np.linalg.norm(offset - (offset @ axis) * axis) / (22 + slack * beyond))


def bone_axis(points: np.ndarray) -> np.ndarray:
    """A long bone's direction; straight up for a piece too stubby to have one."""
    axis = long_axis(points)
    along = points @ axis
    across = points - np.outer(along, axis)
    return axis if along.var() > 4 * across.var(axis=0).sum() else np.array([0.0, 0.0, 1.0])


def _plausible(leg: Leg, grid: Grid) -> bool:
    """A tibia is much thicker than its fibula, whereas the two bones of a forearm are alike."""
    fibula_area, tibia_area = (_widest(bone) for bone in (leg.fibula, leg.tibia))
    return len(leg.fibula) * grid.voxel_mm3 >= _LEAST_FIBULA_MM3 and tibia_area > 1.7 * fibula_area


def _in_trunk(leg: Leg, overview: Overview) -> bool:
    """A shoulder can pass for a knee with a short piece of fibula, but two legs are not as wide as a chest."""
    if np.ptp(leg.fibula[:, 2]) > 150:
        return False
    grid, indices = overview.grid, overview.grid.indices(leg.fibula).round().astype(int)
    x, y, z = indices[indices[:, 2] == np.quantile(indices[:, 2], 0.5, method="lower")].T
    cores, _ = body_cores(overview.hu[z[0]], grid.spacing[0])
    columns = np.nonzero(np.isin(cores, cores[y, x]) & (cores > 0))[1]
    return bool(len(columns) and np.ptp(columns) * grid.spacing[0] > _TRUNK_WIDTH_MM)


def _widest(bone: np.ndarray) -> int:
    """The most voxels in one axial slice. A mean would shrink for a tibia that the scan only just reaches."""
    return int(np.unique(bone[:, 2].round(1), return_counts=True)[1].max())
