"""What the modules' self-tests in desktop Slicer share."""

import tempfile
from pathlib import Path

import slicer
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleTest

from MaxFacSlicer.packages import ensurePackages
from MaxFacSlicer.worker import pythonExecutable


class JobTest(ScriptedLoadableModuleTest):
    def demoFolder(self) -> Path:
        """The simulated scans and results of `maxfac demo`, which last until the test ends."""
        ensurePackages()
        folder = self.enterContext(tempfile.TemporaryDirectory(dir=slicer.app.temporaryPath))
        command = [pythonExecutable(), "-m", "maxfac", "demo", "-o", folder]
        demo = slicer.util.launchConsoleProcess(
            command, useStartupEnvironment=False, cwd=str(Path(__file__).parent.parent)
        )
        output, _ = demo.communicate()
        self.assertEqual(demo.returncode, 0, output)
        return Path(folder)
