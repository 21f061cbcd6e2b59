"""Anatomies from the public shapes: skulls, necks and sets of teeth, each brought to the mean mandible."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import torch
from scipy import ndimage

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Grid, bounding_box
from maxfac.imaging.masks import distance_to
from maxfac.imaging.registration import Cloud, Warp, fit_whole
from maxfac.networks.tensors import to_array, to_tensor
from maxfac.simulation.fields import FAR_MM, Field, Mesh, field_of
from maxfac.simulation.head.anatomy import Anatomy, Jaw, Tooth, body_around, mean_mandible
from maxfac.simulation.scanner import regrid

HELD_OUT = 7
"""The last mandibles by name are for tests only."""

_SKULL, _MANDIBLE, _UPPER, _LOWER, _CANAL = range(1, 6)
_ATLAS = {"hyoid": [9, 119, 120], "skull": [10], "spine": list(range(11, 22)), "mandible": [25]}
_PLACES = ["central", "lateral", "canine", "first_secondary_pre", "second_secondary_pre", "first", "second"]


def deepmind_masks(folder: Path, held_out: bool) -> list[Path]:
    """One reading of each patient's mandible."""
    paths = sorted((folder / "deepmind_mandibles").glob("*_oncologist.nii.gz"))
    if not paths:
        raise MaxFacError("The data folder has no head shapes. See docs/training.md for its layout.")
    return paths[-HELD_OUT:] if held_out else [path for path in paths[:-HELD_OUT] if "0727b" not in path.name]


@dataclass(frozen=True)
class Parts:
    jaws: list[Jaw]
    mandible: Field
    canal: Field
    skulls: list[Field]
    spine: Field
    hyoid: Field
    dentitions: list[list[Tooth]]
    body: Field

    @classmethod
    def read(cls, folder: Path, held_out: bool) -> Parts:
        jaws = [_jaw(*_read(path)) for path in deepmind_masks(folder, held_out)]
        labels, grid = _read(folder / "skull_mandible_teeth_canal.nii.gz")
        mandible = Field.of_mask(_socketed(np.isin(labels, (_MANDIBLE, _CANAL)), labels == _LOWER, grid), grid)
        skull = Field.of_mask(_socketed(labels == _SKULL, labels == _UPPER, grid), grid)
        there, back = _warps(mandible)
        arches = [Field.of_mask(labels == value, grid, 2).cloud.warped(there) for value in (_UPPER, _LOWER)]
        mandible, skull, canal = (
            _carried(field, there, back, 0.6) for field in (mandible, skull, Field.of_mask(labels == _CANAL, grid))
        )

        labels, grid = _read(folder / "spl_atlas.nii.gz")
        atlas = {name: Field.of_mask(np.isin(labels, values), grid) for name, values in _ATLAS.items()}
        there, back = _warps(atlas.pop("mandible"))
        hyoid, other_skull, spine = (_carried(field, there, back, 1.0) for field in atlas.values())

        dentitions = [_set_into(teeth, arches) for teeth in (numbered_teeth(folder), modelled_teeth(folder))]
        body = body_around([mandible, skull, other_skull, hyoid, *(tooth.field for tooth in dentitions[0])])
        return cls(jaws, mandible, canal, [skull, skull, other_skull], spine, hyoid, dentitions, body)

    def anatomy(self, rng: np.random.Generator, jaw: int | None = None) -> Anatomy:
        chosen = self.jaws[rng.integers(len(self.jaws)) if jaw is None else jaw]
        skull, teeth = self.skulls[rng.integers(len(self.skulls))], self.dentitions[int(rng.random() < 0.35)]
        return Anatomy(chosen, self.mandible, self.canal, skull, self.spine, self.hyoid, teeth, self.body)


def _read(path: Path) -> tuple[np.ndarray, Grid]:
    image = sitk.ReadImage(path)
    return sitk.GetArrayFromImage(image), Grid.of(image)


def _jaw(mask: np.ndarray, grid: Grid) -> Jaw:
    field = Field.of_mask(mask > 0, grid).resampled(1.0)
    field = Field(field.grid, ndimage.gaussian_filter(field.distance, 0.7))
    own = field.cloud.thinned(3000)
    matched = fit_whole(own, mean_mandible().cloud, (25,))(own.points)
    similar = Warp.similar(own.points, matched)
    turn = similar.matrix / np.cbrt(np.linalg.det(similar.matrix))
    rigid = Warp(turn, matched.mean(axis=0) - turn @ own.points.mean(axis=0))
    return Jaw(field.moved(rigid.matrix, rigid.offset), Warp.elastic(rigid(own.points), matched, 30, 2e-3))


def _socketed(bone: np.ndarray, teeth: np.ndarray, grid: Grid) -> np.ndarray:
    """The bone with the roots and the marrow that it encloses near the teeth."""
    box = bounding_box(teeth, int(45 / grid.spacing[0]))
    part, own, roots = grid.part(box), bone[box], teeth[box]
    wide, narrow = (distance_to(distance_to(m, part) > r, part) > r for m, r in ((own, 5.0), (own | roots, 1.6)))
    filled = bone.copy()
    filled[box] |= wide & ndimage.binary_fill_holes(narrow) & (distance_to(roots, part) < 25)
    return filled


def _warps(mandible: Field) -> tuple[Warp, Warp]:
    """To the mean and back. They are stiff, so the skull that goes with the mandible keeps its shape."""
    own = mandible.cloud.thinned(3000)
    matched = fit_whole(own, mean_mandible().cloud, (30,))(own.points)
    return Warp.elastic(own.points, matched, 40, 1e-2), Warp.elastic(matched, own.points, 40, 1e-2)


def _carried(field: Field, there: Warp, back: Warp, spacing_mm: float) -> Field:
    grid = Grid.around(there(field.inside[::20]), [spacing_mm] * 3, FAR_MM)
    coarse = Grid.around(grid.corners, [6.0] * 3)
    moved = to_tensor(back(coarse.points_of(np.ones(coarse.shape, bool))).T.reshape(3, *coarse.shape))
    return Field(grid, to_array(field.at(torch.stack([regrid(axis, coarse, grid) for axis in moved]))))


def numbered_teeth(folder: Path) -> dict[int, Field]:
    labels, grid = _read(folder / "numbered_teeth.nii.gz")
    return {int(number): Field.of_mask(labels == number, grid, 6) for number in np.unique(labels)[1:]}


def modelled_teeth(folder: Path) -> dict[int, Field]:
    teeth = {}
    for path in sorted((folder / "bodyparts3d").glob("*_tooth.ply")):
        quadrant = ["right_upper", "left_upper", "left_lower", "right_lower"].index("_".join(path.name.split("_")[1:3]))
        place = next(n for n, word in enumerate(_PLACES) if word in path.name)
        teeth[10 * quadrant + place + 11] = field_of([Mesh.read(path)], 0.5)
    return teeth


def _set_into(teeth: dict[int, Field], arches: list[Cloud]) -> list[Tooth]:
    """Move each jaw's teeth, which keep their shapes, to where that jaw's arch has its own."""
    placed = []
    for lower, arch in enumerate(arches):
        clouds = {number: field.cloud for number, field in teeth.items() if (number > 30) == lower}
        points, normals = (np.vstack([getattr(c, name) for c in clouds.values()]) for name in ("points", "normals"))
        warp = fit_whole(Cloud(points, normals), arch, (25, 14))
        for number, cloud in clouds.items():
            similar = Warp.similar(cloud.points, warp(cloud.points))
            placed.append(Tooth.of(number, teeth[number].moved(similar.matrix, similar.offset)))
    return placed
