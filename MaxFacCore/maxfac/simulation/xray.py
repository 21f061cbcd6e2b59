"""Artefacts from the physics of X-rays: projection, a beam of several energies, scatter, few photons, reconstruction.

Rays are parallel and stay within their axial slice. Reconstruction is linear, so only the difference between the
measured and the ideal projections is reconstructed, and added to the truth.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from scipy.fft import next_fast_len
from torch.nn import functional

from maxfac.imaging.grid import Grid
from maxfac.networks.tensors import to_tensor
from maxfac.simulation.canvas import Canvas
from maxfac.simulation.scanner import regrid

TITANIUM, STEEL, ZIRCONIA, AMALGAM = 0.35, 0.95, 1.6, 4.0
"""Attenuation per millimetre at 60 keV."""
_WATER = 0.0206
# The share of photons near 40, 60, 80 and 100 keV, and each material's attenuation there relative to 60 keV.
_SPECTRUM = np.array(
    [  # share, water, bone mineral, metal
        (0.2, 1.30, 2.3, 2.9),
        (0.4, 1.00, 1.0, 1.0),
        (0.3, 0.89, 0.63, 0.5),
        (0.1, 0.83, 0.48, 0.32),
    ]
)
_HEAD_MM = 170
_COARSE_MM = 2.0


@dataclass(frozen=True)
class Beam:
    scatter: float = 0.1
    """Scattered photons for each that passes straight through a head without metal."""
    photons: float = 2000.0
    """Behind a head, for each view and square millimetre."""
    views: int = 300
    """Over half a turn."""
    hardening: float = 0.5
    """The share of the errors from bone and scatter that the scanner leaves uncorrected."""
    streaks: float = 1.0
    """The share of the errors from metal that it leaves uncorrected."""
    truncation: float = 0.0
    """How badly it guesses at the head outside its field."""
    unrest: float = 0.1
    """How much the shadow of metal changes from view to view, because it moves or lies partly within the slice."""

    @classmethod
    def random(cls, rng: np.random.Generator, cone: bool) -> Beam:
        return cls(
            scatter=np.exp(rng.uniform(*np.log((0.02, 0.4) if cone else (0.005, 0.1)))),
            photons=np.exp(rng.uniform(*np.log((150, 10000)))),
            views=int(rng.integers(150, 380)),
            hardening=rng.uniform(0.1, 0.9 if cone else 0.3),
            streaks=min(1.0, rng.uniform(0.4, 1.8)),
            truncation=rng.uniform(0, 1) * cone,
            unrest=rng.uniform(0.01, 0.22),
        )

    def expose(self, canvas: Canvas, metal: torch.Tensor) -> None:
        """Add the metal, given as attenuation per millimetre, and all artefacts to an upright, square canvas."""
        grid = canvas.grid
        coarse = Grid.around(grid.corners, [_COARSE_MM] * 3)
        hu = regrid(canvas.hu, grid, coarse)
        water, bone = (_project(part, _COARSE_MM, 60) for part in (1 + hu.clamp(max=60) / 1000, hu.relu() / 1000))
        water += max(0.0, _HEAD_MM - grid.size[0] * grid.spacing[0]) * 0.8
        canvas.hu += regrid(_reconstruct(self._tissue_error(water, bone, coarse), coarse), coarse, grid)

        slices = metal.flatten(1).any(1).nonzero()[:, 0]
        nearest = ((slices * grid.spacing[2] + grid.origin[2] - coarse.origin[2]) / _COARSE_MM).round().long()
        for some, beneath in zip(slices.split(8), nearest.split(8), strict=True):
            if len(some):
                error = self._metal_error(
                    _project_sparse(metal[some], grid, self.views), water[beneath], bone[beneath], canvas
                )
                canvas.hu[some] += torch.lerp(
                    metal[some].clamp(max=0.2) / _WATER * 1000, _reconstruct(error, grid), self.streaks
                )

    def _tissue_error(self, water: torch.Tensor, bone: torch.Tensor, grid: Grid) -> torch.Tensor:
        """Cupping, dark bands between dense bones, and the bright rim of a truncated field."""
        ideal = _WATER * (water + bone)
        passed = _spectrum(water, bone).sum(0)
        measured = -torch.log(passed + 0.3 * self.scatter * passed.flatten(1).quantile(0.3, 1)[:, None, None])
        error = self.hardening * (measured * (ideal * measured).mean() / (measured**2).mean() - ideal)
        beyond = (torch.arange(error.shape[-1]) - error.shape[-1] // 2).abs() - grid.size[0] / 2
        error = error * (beyond < 1)
        return error - 0.25 * self.truncation * ideal * (beyond / 2).clamp(0, 1) * torch.exp(-beyond.relu() / 8)

    def _metal_error(
        self, metal: torch.Tensor, water: torch.Tensor, bone: torch.Tensor, canvas: Canvas
    ) -> torch.Tensor:
        """What the metal adds to the measured projections: less than its due, with noise where it starves them."""
        step = float(canvas.grid.spacing[0])
        offsets = (torch.arange(metal.shape[2]) - metal.shape[2] // 2) * step / _COARSE_MM + water.shape[2] // 2
        columns = offsets.round().long().clamp(0, water.shape[2] - 1)
        rows = torch.linspace(0, water.shape[1] - 1, metal.shape[1]).round().long()
        spectrum = _spectrum(water, bone)
        shares = (spectrum / spectrum.sum(0))[:, :, rows][..., columns]
        passed = (shares * torch.exp(-to_tensor(_SPECTRUM[:, 3, None, None, None]) * metal.clamp(max=25))).sum(0)
        passed[..., 1:-1] = 0.6 * passed[..., 1:-1] + 0.2 * (passed[..., 2:] + passed[..., :-2])  # the detector's blur
        seen = (passed + self.scatter) / (1 + self.scatter)
        excess = ((1 / seen - 1).relu() / (self.photons * step**2)).sqrt()
        drift = ndimage.gaussian_filter1d(canvas.rng.standard_normal(seen.shape[:2]), 2.5, axis=1, mode="wrap")
        shadow = -torch.log(seen) * to_tensor(1 + self.unrest * drift / drift.std())[..., None]
        return shadow + excess * to_tensor(canvas.rng.standard_normal(seen.shape, np.float32))


def _spectrum(water: torch.Tensor, bone: torch.Tensor) -> torch.Tensor:
    """The share of the beam that passes, by energy."""
    share, in_water, in_bone, _ = to_tensor(_SPECTRUM.T)[:, :, None, None, None]
    return share * torch.exp(-_WATER * (in_water * water + in_bone * bone))


def _detector(pixels: int) -> int:
    return 2 * next_fast_len(int(0.73 * pixels) + 1, real=True)


def _angles(views: int) -> torch.Tensor:
    return torch.linspace(-np.pi / 2, np.pi / 2, views + 1)


def _project(slices: torch.Tensor, step_mm: float, views: int) -> torch.Tensor:
    """[slice, view, detector] line integrals, by turning the slices."""
    pixels, width = slices.shape[-1], _detector(slices.shape[-1])
    angles, across = _angles(views)[:, None, None], (torch.arange(width) - width // 2) * 2 / pixels
    along = across[::2, None]
    where = torch.stack(
        [across * angles.cos() - along * angles.sin(), across * angles.sin() + along * angles.cos()], -1
    )
    turned = functional.grid_sample(slices[None], where.flatten(0, 1)[None], align_corners=False)[0]
    return turned.unflatten(1, (views + 1, -1)).sum(2) * 2 * step_mm


def _project_sparse(slices: torch.Tensor, grid: Grid, views: int) -> torch.Tensor:
    """As `_project`, for slices that are nearly empty: each voxel is shared between two cells of the detector."""
    pixels, width, angles = grid.size[0], _detector(grid.size[0]), _angles(views)[:, None]
    z, y, x = slices.nonzero().T
    place = (x - pixels // 2) * angles.cos() + (y - pixels // 2) * angles.sin() + width // 2
    values, share = slices[z, y, x] * float(grid.spacing[0]), place.frac()
    sums = torch.zeros(views + 1, len(slices) * width)
    sums.scatter_add_(1, z * width + place.long(), values * (1 - share))
    sums.scatter_add_(1, z * width + place.long() + 1, values * share)
    return sums.unflatten(1, (-1, width)).transpose(0, 1)


def _reconstruct(projections: torch.Tensor, grid: Grid) -> torch.Tensor:
    """Hounsfield units, by the Fourier slice theorem: each view's spectrum is a line through the slice's."""
    pixels, width = grid.size[0], projections.shape[-1]
    lines = torch.fft.rfft(functional.pad(projections, (0, width)).roll(-(width // 2), -1))
    ky, kx = torch.meshgrid(torch.fft.fftfreq(width), torch.fft.rfftfreq(width), indexing="ij")
    where = torch.stack([4 * torch.hypot(kx, ky) - 1, torch.atan2(ky, kx) * 2 / np.pi], -1)[None]
    real, imaginary = (
        functional.grid_sample(part[None], where, align_corners=True)[0] for part in (lines.real, lines.imag)
    )
    image = torch.fft.irfft2(torch.complex(real, imaginary)).roll((pixels // 2, pixels // 2), (1, 2))
    return image[:, :pixels, :pixels] * float(1000 / _WATER / grid.spacing[0])
