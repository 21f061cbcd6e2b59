"""An nnU-Net, such as DentalSegmentator, as the source of teeth."""

import contextlib

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from maxfac.errors import MaxFacError
from maxfac.imaging.calibration import Calibration, calibrate
from maxfac.imaging.scan import Scan
from maxfac.jobs.verdict import consult
from maxfac.networks.nnunet.folder import NnUNet
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress

ROLES = ("lower teeth", "upper teeth")
_SOFT_HU, _DENTINE_HU = 50, 1500
_REACH_MM = np.array([12, 12, 22])
"""From a click at the neck, to the far side of a molar and to the apex of a canine."""


def teeth_near(
    image: sitk.Image, point: np.ndarray, anchors: tuple[float, float], runtime: Runtime[NnUNet], progress: Progress
) -> sitk.Image:
    """Logits of the teeth of the jaw that the point is in, which the model does not tell from each other."""
    around = point + _REACH_MM * np.array([[-1], [0], [1]])
    box = np.stack(np.meshgrid(*around.T), axis=-1).reshape(-1, 3)
    verdict = consult(Scan(image, calibration=_calibration(image, *anchors)), box, ROLES, runtime, progress)

    def away(role: str) -> float:
        return float(np.linalg.norm(verdict.grid.points_of(verdict.holds(role)) - point, axis=1).min(initial=np.inf))

    logits = verdict.logits(min(ROLES, key=away))
    for layer in logits:  # a model may leave the pulp out
        layer[ndimage.binary_fill_holes(layer > 0) & (layer < 0)] *= -1
    return verdict.grid.image(logits)


def _calibration(image: sitk.Image, dark: float, dentine: float) -> Calibration:
    """A small field may hold no air. A line counts only if it makes the tooth as dense as teeth are."""
    lines = [Calibration()]
    with contextlib.suppress(MaxFacError):
        lines.insert(0, calibrate(sitk.GetArrayViewFromImage(image), head=True))
    for line in lines:
        darkest, densest = line(np.array([dark, dentine]))
        if darkest < 500 and 900 < densest < 2600:
            return line
    gain = (_DENTINE_HU - _SOFT_HU) / (dentine - dark)
    return Calibration(gain, _SOFT_HU - gain * dark)
