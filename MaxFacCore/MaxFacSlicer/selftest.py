"""What the modules' self-tests in desktop Slicer share."""

import tempfile
import time
from pathlib import Path

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from MaxFacSlicer.models import modelsOf
from MaxFacSlicer.packages import ensurePackages
from MaxFacSlicer.process import pythonExecutable


class JobTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        try:
            self.test_applyCorrectAndExport()
        finally:
            self.doCleanups()

    def applyAndExport(self, module: str, job: str, scanName: str) -> dict[str, slicer.vtkMRMLModelNode]:
        """Work the module's panel on a scan of the demo, and return the surface models by segment."""
        slicer.mrmlScene.Clear(0)
        folder = self._demoFolder(job)
        widget = slicer.util.getModuleWidget(module)
        volume = slicer.util.loadVolume(str(folder / scanName))
        widget.ui.volumeSelector.setCurrentNode(volume)
        self.prepare(volume)
        widget.ui.applyButton.click()
        while not widget.ui.applyButton.enabled:
            slicer.app.processEvents()
            time.sleep(0.02)

        result = widget.ui.resultSelector.currentNode()
        self.assertIsNotNone(result, widget.ui.statusLabel.text)
        models = modelsOf(result)
        self.assertEqual(len(widget.logic.exportSurfaces(result, folder)), len(models))
        if slicer.util.mainWindow():
            widget.ui.correctButton.click()
            self.assertEqual(slicer.util.getModuleWidget("SegmentEditor").editor.segmentationNode(), result)
        return models

    def prepare(self, volume: slicer.vtkMRMLVolumeNode) -> None:
        """What the user does before Apply."""

    def _demoFolder(self, job: str) -> Path:
        """The simulated scan and the results of `maxfac demo`, which last until the test ends."""
        ensurePackages()
        folder = self.enterContext(tempfile.TemporaryDirectory(dir=slicer.app.temporaryPath))
        command = [pythonExecutable(), "-m", "maxfac", "demo", "--job", job, "-o", folder]
        demo = slicer.util.launchConsoleProcess(
            command, useStartupEnvironment=False, cwd=str(Path(__file__).parent.parent)
        )
        output, _ = demo.communicate()
        self.assertEqual(demo.returncode, 0, output)
        return Path(folder)
