import sys
import time
from pathlib import Path

import pytest
import SimpleITK as sitk
import slicer
import vtk

import slicer_host

# These tests, unlike Slicer, load torch in the process that draws. Its triton crashes beside Mesa's LLVM.
sys.modules["triton"] = None
_CHECKOUT = Path(__file__).resolve().parents[2]
slicer_host.start(_CHECKOUT)  # before the test files are imported, as they import the modules' code


@pytest.fixture(autouse=True)
def faults(monkeypatch):
    """Qt and VTK swallow a callback's exception, and VTK only logs its own errors. Either fails the test."""
    raised, log = [], vtk.vtkStringOutputWindow()
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: raised.append(error))
    vtk.vtkOutputWindow.SetInstance(log)
    yield
    slicer.mrmlScene.Clear(0)
    if raised:
        raise raised[0]
    assert "ERROR" not in log.GetOutput(), log.GetOutput()
    assert not list(Path(slicer.app.temporaryPath).glob("MaxFac*")), "a temporary scan was left behind"


@pytest.fixture
def widget():
    return slicer.util.getModuleWidget("FibulaSegmentation")


@pytest.fixture
def load(tmp_path):
    def load(image, name="legs"):
        sitk.WriteImage(image, tmp_path / f"{name}.nrrd")
        return slicer.util.loadVolume(tmp_path / f"{name}.nrrd")

    return load


@pytest.fixture
def volume(load, shins):
    return load(shins[0])


@pytest.fixture
def wait():
    def wait(condition):
        deadline = time.monotonic() + 240
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            slicer.app.processEvents()
            time.sleep(0.01)

    return wait


@pytest.fixture
def apply(widget, wait):
    def apply():
        widget.ui.applyButton.click()
        wait(lambda: widget.ui.applyButton.enabled)
        return widget.ui.resultSelector.currentNode()

    return apply


@pytest.fixture
def result(widget, volume, shins):
    """What a run leaves in the scene, made from the true labels so that no process has to start."""
    import numpy as np

    from maxfac.imaging.labels import Record
    from MaxFacSlicer.background.worker import Outcome, Part
    from MaxFacSlicer.scene.results import addSegmentation

    labels = sitk.GetArrayFromImage(shins[1])
    record = Record("fibula", "0", "test model", "CPU", {}, ["A notice."])
    keys = enumerate(("left_fibula", "right_fibula"), 1)
    outcome = Outcome(record, {key: Part(labels == value, np.zeros(3, int)) for value, key in keys})
    node = addSegmentation(outcome, volume)
    widget.logic.makeModels(node)
    widget.ui.resultSelector.setCurrentNode(node)
    return node
