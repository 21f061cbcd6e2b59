"""Redraws the pictures in Resources/: `python -m benchmarks.screenshots`."""

import time
from pathlib import Path

import slicer

import slicer_host
from slicer_host.views import window_picture

CHECKOUT = Path(__file__).resolve().parents[2]

if __name__ == "__main__":
    slicer_host.start(CHECKOUT)
    from MaxFacSlicer.models import modelsOf

    volume = slicer.util.loadVolume(CHECKOUT.parent / "shared/data/leg/check/visible_human_female.nii.gz")
    volume.GetDisplayNode().AutoWindowLevelOff()
    volume.GetDisplayNode().SetWindowLevel(1600, 400)
    ui = slicer.util.getModuleWidget("FibulaSegmentation").ui
    ui.applyButton.click()
    while not ui.applyButton.enabled:
        slicer.app.processEvents()
        time.sleep(0.02)
    points = slicer.util.arrayFromModelPoints(modelsOf(ui.resultSelector.currentNode())["left_fibula"])
    centre = points[points[:, 2] < points[:, 2].min() + 110].mean(axis=0)
    window_picture("FibulaSegmentation", volume, centre).save(
        CHECKOUT / "Resources/FibulaSegmentation.png", optimize=True
    )
