"""An nnU-Net, such as DentalSegmentator, as the source of teeth."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from maxfac.imaging.scan import Scan
from maxfac.jobs.verdict import consult
from maxfac.networks.nnunet.folder import NnUNet
from maxfac.networks.runtime import Runtime
from maxfac.progress import Progress

ROLES = ("lower teeth", "upper teeth")
_REACH_MM = np.array([12, 12, 22])
"""From a click at the neck, to the far side of a molar and to the apex of a canine."""


def teeth_near(image: sitk.Image, point: np.ndarray, runtime: Runtime[NnUNet], progress: Progress) -> sitk.Image:
    """Logits of the teeth of the jaw that the point is in, which the model does not tell from each other."""
    around = point + _REACH_MM * np.array([[-1], [0], [1]])
    box = np.stack(np.meshgrid(*around.T), axis=-1).reshape(-1, 3)
    verdict = consult(Scan(image, head=True), box, ROLES, runtime, progress)

    def away(role: str) -> float:
        return float(np.linalg.norm(verdict.grid.points_of(verdict.holds(role)) - point, axis=1).min(initial=np.inf))

    logits = verdict.logits(min(ROLES, key=away))
    for layer in logits:  # a model may leave the pulp out
        layer[ndimage.binary_fill_holes(layer > 0) & (layer < 0)] *= -1
    return verdict.grid.image(logits)
