"""Grey values to Hounsfield units, from the scan's own air and soft tissue."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from maxfac.errors import MaxFacError

AIR_HU = -1000.0
_MUSCLE_HU = 45.0
_SAMPLES = 500_000
_BINS = 400


@dataclass(frozen=True)
class Calibration:
    """HU = gain x grey value + offset."""

    gain: float = 1.0
    offset: float = 0.0


def calibrate(voxels: np.ndarray) -> Calibration:
    """The identity for a scan in HU; otherwise the line through its air and its muscle."""
    stride = max(1, round((voxels.size / _SAMPLES) ** (1 / 3)))
    values = voxels[::stride, ::stride, ::stride].astype(np.float64).ravel()
    values = np.sort(values[np.isfinite(values)])
    if not len(values) or values[0] == values[-1]:
        raise MaxFacError("Every voxel of the scan has the same value. Choose the CT volume.")
    if voxels.dtype.itemsize == 1 or (np.ptp(values) < 256 and len(np.unique(values)) <= 256):
        raise MaxFacError(
            "The image has at most 256 grey levels, like a label map or an exported picture, so bone cannot be told "
            "by its density. Use the original CT."
        )
    levels = _air_and_muscle(values)
    if levels is None:
        if np.mean(np.abs(values + 25) < 150) > 0.15 and values[0] < 0:  # a crop with tissue but no air
            return Calibration()
        raise MaxFacError(
            "The scan does not show air, soft tissue and bone as a CT does, so its grey values cannot be calibrated. "
            "Use a CT or cone-beam CT, with some air around the patient if it is not in Hounsfield units."
        )
    air, muscle = levels
    if abs(air - AIR_HU) < 70 and -130 < muscle < 110:
        return Calibration()
    gain = (_MUSCLE_HU - AIR_HU) / (muscle - air)
    return Calibration(gain, AIR_HU - gain * air)


def _air_and_muscle(values: np.ndarray) -> tuple[float, float] | None:
    """Read the histogram of sorted values, by ratios alone.

    Its peaks may be padding, air, fat, muscle and bone. Soft tissue is the brightest peak that has bone above it and
    another peak about as far below it: that one is air. Fat is too near to pass for air, and padding lies beyond it.
    """
    peaks = _peaks(values)
    for tissue in peaks[::-1]:
        brighter = values[values > tissue]
        bone = np.quantile(brighter, 0.985) - tissue if len(brighter) else 0.0
        darker = peaks[peaks < tissue - 0.33 * bone]
        if not len(darker) or (gap := tissue - darker[-1]) > 6 * bone:
            continue
        body = values[values > tissue - 0.5 * gap]
        if np.mean(np.abs(body - tissue) < 0.2 * gap) > 0.3:
            return float(np.median(values[np.abs(values - darker[-1]) <= 0.3 * gap])), float(tissue)
    return None


def _peaks(values: np.ndarray) -> np.ndarray:
    """The common grey values, rising. Padding and clipped air are single values that would flatten the histogram."""
    levels, counts = np.unique(values, return_counts=True)
    third = np.sort(counts)[-3:][0]
    spikes = levels[(counts > 5 * third) & (counts > 0.002 * len(values))]
    rest = values[~np.isin(values, spikes)]
    heights, edges = np.histogram(rest, _BINS, tuple(np.quantile(rest, [0.001, 0.99])))
    density = ndimage.gaussian_filter1d(heights / len(rest), 1.5, mode="constant")
    is_peak = (density == ndimage.maximum_filter1d(density, 11)) & (density > 0.002)
    is_peak &= density > 1.6 * ndimage.uniform_filter1d(density, 101)
    return np.union1d(spikes, ((edges[:-1] + edges[1:]) / 2)[is_peak])
