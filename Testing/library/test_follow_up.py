import json

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

import maxfac
from maxfac.cli import main
from maxfac.imaging.labels import Record
from scans import overlap, voxels
from teeth import UPRIGHT, lesion_of, simulated_tooth

TURN = Rotation.from_rotvec((0.2, -0.15, 2.0)).as_matrix()


@pytest.fixture(scope="module")
def earlier():
    """The `tooth` before any repair, in another pose, with other voxels, noise and grey values."""
    scan, labels = simulated_tooth(turn=UPRIGHT @ TURN, voxel_mm=0.18, noise_seed=1)
    scan = scan * 2 + 3000
    for image in (scan, labels):
        image.SetOrigin(np.add(image.GetOrigin(), (40, -25, 300)).tolist())
    return scan, labels


def test_repair_is_found_and_nothing_is_said_to_have_grown(tooth, earlier):
    changes = maxfac.follow(*tooth, *earlier)
    figures = Record.of(changes).figures
    assert np.degrees(Rotation.from_matrix(TURN @ np.array(figures["to_earlier"])[:3, :3]).magnitude()) < 1.5
    assert overlap(voxels(changes) == 3, voxels(tooth[1]) == 2) > 0.85
    assert figures["grown_mm3"] < 0.3
    assert figures["later_lesion_mm3"] == pytest.approx(figures["earlier_lesion_mm3"], rel=0.03)


def test_growth_is_measured_through_the_command(tooth, earlier, tmp_path, capsys):
    grown = simulated_tooth(growth_mm=0.8)
    paths = [str(tmp_path / f"{n}.nrrd") for n in range(5)]
    for image, path in zip((*grown, *earlier), paths, strict=False):
        sitk.WriteImage(image, path)
    assert main(["follow", *paths[:4], "-o", paths[4]]) == 0
    new = lesion_of(grown[1]) & ~lesion_of(tooth[1])
    assert overlap(voxels(sitk.ReadImage(paths[4])) == 2, new) > 0.85
    figures = json.loads(capsys.readouterr().out)
    assert figures["grown_mm3"] == pytest.approx(new.sum() * 0.2**3, rel=0.15) and figures["repaired_mm3"] < 0.3


def test_the_papers_clusters_come_from_the_earlier_scan(tooth):
    """The later lesion has no calcified part. Clusters of its own would split it all the same."""
    later = simulated_tooth()
    both, alone = (Record.of(maxfac.follow(*later, *first, method="paper")).figures for first in (tooth, later))
    assert both["later_calcified_mm3"] < 0.8 * both["earlier_calcified_mm3"]
    assert both["later_calcified_mm3"] != alone["later_calcified_mm3"]


def test_another_tooth_or_another_scans_labels_are_refused(tooth, earlier):
    with pytest.raises(maxfac.MaxFacError, match="do not match"):
        maxfac.follow(*tooth, *simulated_tooth(seed=4))
    with pytest.raises(maxfac.MaxFacError, match="outside their scan"):
        maxfac.follow(tooth[0], earlier[1], *earlier)
