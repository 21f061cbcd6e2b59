"""The calcified part of a lesion, by k-means of its density. Densities are 0 at soft tissue and 1 at dentine."""

import numpy as np
from scipy import ndimage
from scipy.cluster.vq import kmeans2

_LEAST_VOXELS = 30
_MAYBE_DENSE = 0.3
_SURELY_DENSE = 0.6
_DISTINCT = 0.24
"""Of the way from the darker cluster to dentine. k-means also splits a lesion that is all alike."""


def calcification(density: np.ndarray, lesion: np.ndarray) -> np.ndarray:
    """Positive in the denser cluster, if the two are distinct; or everywhere, if even the darker is dense.

    The lesion's rim is blurred into the dentine and would pass for calcified, so it goes with what lies under it.
    """
    inner = ndimage.binary_erosion(lesion)
    if np.count_nonzero(inner) < _LEAST_VOXELS:
        return np.full_like(density, -1)
    beneath = density[*ndimage.distance_transform_edt(~inner, return_distances=False, return_indices=True)]
    smooth = ndimage.gaussian_filter(np.minimum(beneath, density), 0.6)
    values = smooth[inner].astype(float)
    low, high = np.sort(kmeans2(values, np.percentile(values, (0, 100)), 30, minit="matrix")[0])
    if high - low > _DISTINCT * (1 - low) and high > _MAYBE_DENSE and low < _SURELY_DENSE:
        return 10 * (smooth - (low + high) / 2)
    return np.full_like(density, 1 if low >= _SURELY_DENSE else -1)
