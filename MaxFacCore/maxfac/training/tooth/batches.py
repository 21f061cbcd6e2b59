"""Patches of simulated teeth. Every patch is of a new jaw."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch.nn import functional

from maxfac.imaging.grid import Grid
from maxfac.jobs.ecr.conventions import LOCATED_BLUR_MM, UNSCANNED, network_greys, soft_tissue
from maxfac.networks.tensors import to_array, to_tensor
from maxfac.simulation.canvas import Canvas, along_axes, points_of
from maxfac.simulation.scanner import blur_matrix
from maxfac.simulation.tooth.jaw import Jaw, Truth
from maxfac.simulation.tooth.scans import Imaging
from maxfac.simulation.tooth.shapes import Shape
from maxfac.simulation.tooth.tissues import Findings
from maxfac.training.losses import UNKNOWN
from maxfac.training.trainer import Batches

LOCATOR_MM = 0.4
LESION_MM = 0.25
_CORE_MM = 1.0
_HARDER = {"calcified": 0.3, "breaks_through": 0.15, "crown": 0.05, "root_filling": 0.04}
"""Findings that the lesion network sees more often than they occur."""

type Patch = Callable[[list[Shape], int, np.random.Generator], tuple[torch.Tensor, torch.Tensor]]


def batches_of(patch: Patch, shapes: list[Shape], sizes: list[tuple[int, int]]) -> Batches:
    """Each batch has one of the sizes: how many patches, and how many voxels a side."""

    def draw(rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
        count, side = sizes[rng.integers(len(sizes))]
        inputs, targets = zip(*(patch(shapes, side, rng) for _ in range(count)), strict=True)
        return torch.stack(inputs), torch.stack(targets)

    return draw


def locator_patch(shapes: list[Shape], side: int, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """The grey scale is guessed before the tooth is known, so its dark end may be air, and dentine far off."""
    jaw = Jaw.draw(shapes[rng.integers(len(shapes))], shapes, Findings.random(rng, 0.7), rng.random() < 0.88, rng)
    centre = rng.normal((0, 0, 11), (3, 2, 5.5))
    canvas = _canvas(LOCATOR_MM, side, rng)
    hu, truth = Imaging.random(rng).scan(jaw, canvas.grid, _turn(rng, 0.25, 0.15), centre, rng)
    darkest = min(jaw.medium, jaw.greys.pulp)
    dark = rng.choice([darkest, darkest, rng.uniform(-1000, darkest), -1000]) + rng.uniform(-200, 120)
    targets = torch.stack([canvas.cover(truth.nearest), canvas.cover(truth.nearest + _CORE_MM)])
    return _cropped(_greys(hu, jaw, dark, 0.15, rng)[None], targets, canvas)


def lesion_patch(shapes: list[Shape], side: int, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    harder = {name: True for name, chance in _HARDER.items() if rng.random() < chance}
    findings = replace(Findings.random(rng, 0.82), **harder)
    jaw = Jaw.draw(shapes[rng.integers(len(shapes))], shapes, findings, rng.random() < 0.7, rng)
    tooth, canvas = jaw.teeth[0], _canvas(LESION_MM, side, rng)
    level = tooth.portal[2] + rng.normal(0, 1.6) if rng.random() < 0.8 else rng.uniform(2, tooth.shape.length_mm - 2)
    neck = tooth.shape.outline(tooth.portal[2]).mean(axis=0)
    centre = tooth.in_jaw(np.array([*(0.7 * neck + 0.3 * tooth.portal)[:2], level])) + rng.normal(0, (0.8, 0.8, 0))
    hu, truth = Imaging.random(rng).scan(jaw, canvas.grid, _turn(rng, 0.12, 0.08), centre, rng)

    # The rest of the tooth, outside the patch, may hold pulp and lie in air.
    within = np.append(to_array(hu[truth.surface < -0.45]), [jaw.greys.pulp] * (200 if canvas.chance(0.6) else 1))
    around = np.append(to_array(hu[truth.surface < 1.5]), [rng.choice([jaw.medium, -1000])] * 2000)
    dark = soft_tissue(within, around, jaw.greys.dentine) + rng.uniform(-120, 60)
    inputs = torch.stack([_greys(hu, jaw, dark, 0.04, rng), _handed_over(truth, canvas)])
    return _cropped(inputs, torch.stack([truth.tooth, truth.pulp, truth.lesion]), canvas)


def _handed_over(truth: Truth, canvas: Canvas) -> torch.Tensor:
    """The tooth as a user's segment has it, sharp and close; or as the locator does, blurred and less to be trusted."""
    rng, located = canvas.rng, canvas.chance(0.5)
    error = rng.normal(-0.03, 0.15) + rng.uniform(0, 0.2) * canvas.noise(rng.uniform(1, 4))
    if located:
        error += rng.uniform(0, 1.5) * functional.softshrink(canvas.noise(rng.uniform(2.5, 5)), 1.0)
    given = canvas.cover(truth.surface + error * (located or canvas.chance(0.5)))
    if canvas.chance(0.5 if located else 0.25):
        missed = truth.lesion - truth.calcified * canvas.chance(0.5)
        if canvas.chance(0.6):
            missed = missed * canvas.cover(-truth.surface - rng.uniform(0.3, 1.5) + 0.4 * canvas.noise(1.5))
        given = (given - missed).relu()
    given = (given - truth.pulp * canvas.chance(0.05 if located else 0.2)).relu()
    return along_axes(given, [blur_matrix(len(given), LOCATED_BLUR_MM / LESION_MM)] * 3) if located else given


def _canvas(spacing_mm: float, side: int, rng: np.random.Generator) -> Canvas:
    return Canvas(Grid.centred(np.zeros(3), spacing_mm * np.eye(3), [side] * 3), rng)


def _turn(rng: np.random.Generator, tilt: float, any_way: float) -> np.ndarray:
    """Crown up or down and tilted a little, or with the chance `any_way` in any direction."""
    if rng.random() < any_way:
        return Rotation.from_quat(rng.normal(size=4)).as_matrix()
    turn = Rotation.from_euler("zxy", [rng.uniform(0, 2 * np.pi), *rng.normal(0, tilt, 2)]).as_matrix()
    return turn * (1, 1, rng.choice([-1, 1]))


def _greys(hu: torch.Tensor, jaw: Jaw, dark: float, spread: float, rng: np.random.Generator) -> torch.Tensor:
    """Dentine is measured on the scan when in use, so here it is wrong by a plausible amount."""
    dentine = dark + (0.95 * jaw.greys.dentine - dark) * np.exp(rng.normal(0, spread))
    return to_tensor(network_greys(to_array(hu), dark, dentine))


def _cropped(inputs: torch.Tensor, targets: torch.Tensor, canvas: Canvas) -> tuple[torch.Tensor, torch.Tensor]:
    """Sometimes the scan ends within the patch."""
    rng = canvas.rng
    for _ in range(rng.integers(1, 5) * canvas.chance(0.25)):
        normal = np.eye(3)[rng.integers(3)] * rng.choice([-1, 1]) + rng.normal(0, 0.15, 3)
        height = torch.tensordot(to_tensor(normal), points_of(canvas.grid), 1)
        beyond = height > rng.uniform(0.12, 0.5) * canvas.grid.size[0] * canvas.grid.spacing[0]
        inputs[0][beyond], inputs[1:, beyond], targets[:, beyond] = UNSCANNED, 0, UNKNOWN
    return inputs, targets
