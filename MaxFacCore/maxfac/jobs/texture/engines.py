"""The two ways to compute the maps: ours, and ITK's, which is the reference."""

import itertools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from maxfac.errors import MaxFacError
from maxfac.imaging.grid import Box, bounding_box
from maxfac.jobs.texture.cooccurrence import cooccurrence_features
from maxfac.jobs.texture.features import COOCCURRENCE, RUN_LENGTH, Window
from maxfac.jobs.texture.run_length import run_length_features
from maxfac.jobs.texture.windows import DIRECTIONS, pairs, window_sums
from maxfac.progress import Progress

_TILE = 36
_MOST_THREADS = 8


def _levels(voxels: np.ndarray, mask: np.ndarray, window: Window) -> np.ndarray:
    """Grey levels from 1, or 0 for what is not counted. Beyond the edge stand copies of the last voxels, as in ITK."""
    values = voxels[mask].astype(float)
    bins = np.minimum(np.floor((values - window.low) / ((window.high - window.low) / window.bins)) + 1, window.bins)
    levels = np.zeros(mask.shape, np.uint16)
    levels[mask] = np.where((values >= window.low) & (values < window.high), bins, 0)
    return np.pad(levels, [(radius, radius) for radius in window.radius], mode="edge")


def own_maps(
    voxels: np.ndarray, mask: np.ndarray, window: Window, names: Sequence[str], progress: Progress
) -> np.ndarray:
    """[z, y, x, feature], zero outside the mask."""
    levels = _levels(voxels, mask, window)
    maps = np.zeros((*mask.shape, len(names)), np.float32)

    def fill(tile: Box) -> None:
        box = tuple(
            slice(a.start + b.start, a.start + b.stop) for a, b in zip(tile, bounding_box(mask[tile]), strict=True)
        )
        seen = levels[
            *(slice(part.start, part.stop + 2 * r) for part, r in zip(box, window.radius, strict=True))
        ].copy()
        found: dict[str, np.ndarray] = {}
        if RUN_LENGTH.keys() & names:
            found |= run_length_features(seen, mask[box], window, names)
        if COOCCURRENCE.keys() & names:
            found |= cooccurrence_features(seen, mask[box], window)
        maps[box][mask[box]] = np.stack([found[name] for name in names], axis=1)

    cuts = (np.linspace(0, length, length // _TILE + 2).astype(int) for length in mask.shape)
    boxes = itertools.product(*([slice(a, b) for a, b in itertools.pairwise(axis)] for axis in cuts))
    tiles = [tile for tile in boxes if mask[tile].any()]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        for done, _ in enumerate(pool.map(fill, tiles), 1):
            progress(done / len(tiles))
    return maps


def itk_maps(
    voxels: np.ndarray, mask: np.ndarray, window: Window, names: Sequence[str], progress: Progress
) -> np.ndarray:
    """As `own_maps`. Where ITK's value is not finite, it is 0 here."""
    try:
        import itk

        kinds = [
            (COOCCURRENCE, itk.CoocurrenceTextureFeaturesImageFilter),
            (RUN_LENGTH, itk.RunLengthTextureFeaturesImageFilter),
        ]
    except (ImportError, AttributeError) as error:
        raise MaxFacError("The ITK engine is not installed. Install itk-texturefeatures with pip.") from error
    image, inside = itk.image_from_array(voxels.astype(float)), itk.image_from_array(mask.astype(np.uint8))
    for each in (image, inside):
        each.SetSpacing(window.spacing[::-1])
    found: dict[str, np.ndarray] = {}
    for done, (features, kind) in enumerate(kinds, 1):
        if features.keys() & names:
            if features is COOCCURRENCE:
                ranges = {"HistogramMinimum": window.low, "HistogramMaximum": window.high}
            else:
                ranges = {"HistogramValueMinimum": window.low, "HistogramValueMaximum": window.high}
                ranges["HistogramDistanceMaximum"] = window.run_range_mm
            run = kind[type(image), itk.VectorImage[itk.F, 3]].New(
                Input=image,
                MaskImage=inside,
                NumberOfBinsPerAxis=window.bins,
                NeighborhoodRadius=window.radius[::-1],
                **ranges,
            )
            run.Update()
            maps = itk.array_from_image(run.GetOutput())
            if features is COOCCURRENCE:  # for a window without a pair, ITK returns whatever its memory held
                counted = _levels(voxels, mask, window) > 0
                maps[sum(window_sums(np.logical_and(*pairs(counted, way)), mask.shape) for way in DIRECTIONS) == 0] = 0
            found |= dict(zip(features, np.moveaxis(maps, -1, 0), strict=True))
        progress(done / len(kinds))
    return np.nan_to_num(np.stack([found[name] for name in names], axis=-1), posinf=0, neginf=0)


ENGINES = {"maxfac": own_maps, "itk": itk_maps}
