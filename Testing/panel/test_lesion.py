import numpy as np
import pytest
import slicer

import maxfac
from ECRTextureLib.delivery import addLesion
from maxfac.imaging.labels import Record
from maxfac.structures import STRUCTURES
from MaxFacSlicer.background.worker import Outcome, Part
from MaxFacSlicer.scene.landmarks import landmarksOf
from MaxFacSlicer.scene.models import modelsOf
from MaxFacSlicer.scene.tables import tableOf
from scans import overlap, voxels
from scenes import erase_lower_half, mask, transform
from teeth import simulated_tooth


@pytest.fixture
def widget():
    return slicer.util.getModuleWidget("ECRTexture")


@pytest.fixture
def volume(load, tooth):
    return load(tooth[0], "tooth")


def true_result(labels, volume):
    """What a run leaves in the scene, without starting a process."""
    masks = {structure.key: voxels(labels) == structure.value for structure in STRUCTURES["ecr"]}
    record = Record("ecr", "0", "test model", "CPU", {"method": "network"}, [])
    parts = {key: Part(one, np.zeros(3, int)) for key, one in masks.items() if one.any()}
    return addLesion(Outcome(record, parts), volume)


@pytest.fixture
def result(widget, tooth, volume):
    widget.ui.resultSelector.setCurrentNode(node := true_result(tooth[1], volume))
    return node


def click(button, world_ras):
    """Press the button, then do what a click in a view does."""
    button.click()
    scene = slicer.mrmlScene
    interaction = scene.GetNodeByID("vtkMRMLInteractionNodeSingleton")
    assert interaction.GetCurrentInteractionMode() == interaction.Place
    scene.GetNodeByID(scene.GetNodeByID("vtkMRMLSelectionNodeSingleton").GetActivePlaceNodeID()).AddControlPointWorld(
        world_ras
    )
    interaction.SwitchToViewTransformMode()


def cells(segmentation):
    table = tableOf(segmentation)
    return {
        table.GetCellText(row, 0): table.GetCellText(row, table.GetNumberOfColumns() - 1)
        for row in range(table.GetNumberOfRows())
    }


def test_a_click_and_apply_give_the_librarys_result_under_a_transform(widget, tooth, volume, apply):
    assert apply() is None and "Click the tooth" in widget.ui.statusLabel.text
    volume.SetAndObserveTransformNodeID(transform(30, (50, 10, -20)).GetID())
    click(widget.ui.clickButton, (50, 10, -20))
    result, expected = apply(), maxfac.ecr(tooth[0], point=(0, 0, 0), with_tooth=True)
    for structure in STRUCTURES["ecr"]:
        assert np.array_equal(mask(result, structure.key, volume), voxels(expected) == structure.value)
    assert widget.logic.measure(result) == pytest.approx(maxfac.measure_ecr(expected))
    assert cells(result)["Lesion volume"] == f"{maxfac.measure_ecr(expected)['lesion_mm3']:.1f} mm³"


def test_any_segment_can_be_the_tooth(widget, tooth, volume, apply):
    drawn = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    drawn.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    for name, inside in {"rest": voxels(tooth[1]) == 0, "tooth 44": voxels(tooth[1]) > 0}.items():
        drawn.GetSegmentation().AddEmptySegment(name)
        slicer.util.updateSegmentBinaryLabelmapFromArray(inside.astype(np.uint8), drawn, name, volume)
    widget.ui.toothSelector.setCurrentNode(drawn)
    widget.ui.segmentChooser.setCurrentSegmentID("tooth 44")
    assert overlap(mask(apply(), "radiolucent_lesion", volume), voxels(tooth[1]) == 1) > 0.75


def test_another_scan_takes_neither_the_click_nor_the_segment(widget, tooth, volume, result, load):
    click(widget.ui.clickButton, (0, 0, 0))
    widget.ui.toothSelector.setCurrentNode(result)
    widget.ui.volumeSelector.setCurrentNode(load(tooth[0], "other"))
    assert widget.options()["point"] is widget.options()["tooth"] is None


def test_measures_follow_corrections_and_landmarks_also_in_a_reopened_scene(widget, volume, result, wait, tmp_path):
    assert cells(result)["Suggested Patel grade"] == "-"
    click(widget.ui.junctionButton, (0, 0, 4))
    click(widget.ui.crestButton, (0, 0, 2))
    wait(lambda: cells(result)["Suggested Patel grade"] != "-")
    widget.ui.pulpVerdictBox.currentIndex = 2
    before = cells(result)
    assert before["Suggested Patel grade"].endswith("p")

    assert slicer.mrmlScene.WriteToMRB(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear(0)
    assert slicer.mrmlScene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    result, volume = widget.ui.resultSelector.currentNode(), widget.ui.volumeSelector.currentNode()
    assert cells(result) == before and widget.ui.pulpVerdictBox.currentIndex == 2
    slicer.mrmlScene.RemoveNode(landmarksOf(result)["crest"])
    wait(lambda: cells(result)["Suggested Patel grade"] == "-")
    erase_lower_half(result, "hard_tissue", volume)
    wait(lambda: cells(result)["Share of the tooth"] != before["Share of the tooth"])


def test_a_missed_lesion_can_be_painted_in(widget, tooth, volume, wait):
    result = true_result(tooth[1] * (tooth[1] > 2), volume)
    assert set(modelsOf(result)) == {"pulp", "hard_tissue"} and cells(result)["Lesion volume"] == "0.0 mm³"
    lesion = (voxels(tooth[1]) == 1).astype(np.uint8)
    slicer.util.updateSegmentBinaryLabelmapFromArray(lesion, result, "radiolucent_lesion", volume)
    wait(lambda: cells(result)["Lesion volume"] == f"{lesion.sum() * 0.2**3:.1f} mm³")


def test_a_result_that_slicer_saved_in_layers_measures_the_same(widget, tooth, volume, result, tmp_path):
    slicer.util.updateSegmentBinaryLabelmapFromArray(voxels(tooth[1] > 0), result, "hard_tissue", volume)
    result.AddDefaultStorageNode(str(tmp_path / "saved.seg.nrrd"))
    result.GetStorageNode().SetFileName(str(tmp_path / "saved.seg.nrrd"))
    assert result.GetStorageNode().WriteData(result) and result.GetSegmentation().GetNumberOfLayers() > 1
    assert maxfac.measure_ecr(tmp_path / "saved.seg.nrrd") == pytest.approx(maxfac.measure_ecr(tooth[1]))

    loaded = slicer.modules.segmentations.logic().LoadSegmentationFromFile(str(tmp_path / "saved.seg.nrrd"))
    widget.ui.resultSelector.setCurrentNode(loaded)
    assert cells(loaded) == cells(result)


def test_compare_shows_growth_and_a_transform_that_aligns_the_scans(widget, volume, result, load, wait):
    scan, labels = simulated_tooth(calcified=True, growth_mm=-0.8)
    scan.SetOrigin(np.add(scan.GetOrigin(), (10, 0, 5)).tolist())
    widget.ui.earlierSelector.setCurrentNode(true_result(labels, load(scan, "before")))
    widget.ui.compareButton.click()
    wait(lambda: widget.ui.compareButton.enabled)
    changes = result.GetNodeReference("MaxFacChanges")
    assert "grown" in modelsOf(changes), widget.ui.statusLabel.text
    assert float(cells(changes)["Grown"]) == pytest.approx(float(cells(changes)["Lesion"]), rel=0.15)
    matrix = slicer.util.arrayFromTransformMatrix(slicer.util.getNode("*earlier to later"))
    assert matrix @ (-10, 0, 5, 1) == pytest.approx((0, 0, 0, 1), abs=0.1)
    with pytest.raises(maxfac.MaxFacError, match="same scan"):
        widget.logic.follow(result, result)


def test_texture_maps_are_volumes_in_the_tooths_place(widget, tooth, volume, result, wait):
    widget.ui.radiusSpinBox.value, widget.ui.mapsComboBox.currentIndex = 2, 1
    widget.ui.mapsButton.click()
    wait(lambda: widget.ui.mapsButton.enabled)
    assert len(slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")) == 1 + 18, widget.ui.statusLabel.text
    entropy = slicer.util.getNode("tooth Entropy")
    expected = maxfac.texture(tooth[0], tooth[1], radius=2, features=["entropy"], crop=True)
    np.testing.assert_allclose(slicer.util.arrayFromVolume(entropy), voxels(expected).squeeze(), 1e-5, 1e-6)
    assert entropy.GetOrigin() == pytest.approx(np.multiply(expected.GetOrigin(), (-1, -1, 1)))
