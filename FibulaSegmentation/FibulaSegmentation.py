"""Segments the left and right fibula in a leg CT."""

import time
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModule

from MaxFacSlicer import logic, panel, selftest
from MaxFacSlicer.models import modelsOf


class FibulaSegmentation(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("Fibula Segmentation")
        parent.categories = ["MaxFac"]
        parent.dependencies = ["MaxFacCore", "Markups", "SegmentEditor"]
        parent.contributors = ["MaxFac maintainers"]
        parent.helpText = _(
            "Choose a CT of the lower legs and press Apply to get each fibula as a segment and a surface model. "
            "This is research software, not a medical device. Its models learned mostly from simulated scans: "
            "check every result."
        )
        parent.acknowledgementText = _(
            "The method is from 'Automated segmentation of the fibula from CT imaging using two-stepped deep learning "
            "in 3D U-Net architectures' (PMC12658012). The model's card credits the data that it learned from."
        )


class FibulaSegmentationLogic(logic.JobLogic):
    """From the console: `slicer.util.getModuleLogic("FibulaSegmentation").run(volume)`."""

    job = "fibula"


class FibulaSegmentationWidget(panel.JobWidget):
    logicClass = FibulaSegmentationLogic


class FibulaSegmentationTest(selftest.JobTest):
    def runTest(self) -> None:
        try:
            self.test_applyCorrectAndExport()
        finally:
            self.doCleanups()

    def test_applyCorrectAndExport(self) -> None:
        slicer.mrmlScene.Clear(0)
        folder = self.demoFolder()
        widget = slicer.util.getModuleWidget("FibulaSegmentation")
        widget.ui.volumeSelector.setCurrentNode(slicer.util.loadVolume(str(folder / "legs.nrrd")))
        widget.ui.applyButton.click()
        while not widget.ui.applyButton.enabled:
            slicer.app.processEvents()
            time.sleep(0.02)

        result = widget.ui.resultSelector.currentNode()
        self.assertIsNotNone(result, widget.ui.statusLabel.text)
        models = modelsOf(result)
        self.assertEqual(set(models), {"left_fibula", "right_fibula"})
        self.assertLess(models["left_fibula"].GetPolyData().GetCenter()[0], 0, "in RAS, left is negative")
        self.assertEqual(len(widget.logic.exportSurfaces(result, folder)), 2)
        if slicer.util.mainWindow():
            widget.ui.correctButton.click()
            self.assertEqual(slicer.util.getModuleWidget("SegmentEditor").editor.segmentationNode(), result)
