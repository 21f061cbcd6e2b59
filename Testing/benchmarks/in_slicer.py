"""Prints the seconds from Apply, then from the console's call, to models in the scene, and the longest freeze."""

import itertools
import sys
import time
from pathlib import Path

import slicer

import slicer_host

if __name__ == "__main__":
    slicer_host.start(Path(__file__).resolve().parents[2])
    volume = slicer.util.loadVolume(sys.argv[1])
    widget = slicer.util.getModuleWidget(sys.argv[2])
    if sys.argv[3:] == ["bone"]:
        widget.ui.structureComboBox.currentIndex = 1
    if sys.argv[2] == "ECRTexture":
        from MaxFacSlicer.landmarks import emptyLandmark

        emptyLandmark(volume, "tooth", "Tooth").AddControlPoint(0, 0, 0)
    ticks = [time.perf_counter()]
    widget.ui.applyButton.click()
    while not widget.ui.applyButton.enabled:
        ticks.append(time.perf_counter())
        time.sleep(0.01)
        slicer.app.processEvents()
    ticks.append(time.perf_counter())
    assert widget.ui.resultSelector.currentNode(), widget.ui.statusLabel.text
    widget.logic.run(volume, **widget.options())
    print(ticks[-1] - ticks[0], time.perf_counter() - ticks[-1], max(b - a for a, b in itertools.pairwise(ticks)))
