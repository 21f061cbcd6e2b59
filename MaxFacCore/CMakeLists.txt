set(MODULE_NAME MaxFacCore)

set(MODULE_PYTHON_SCRIPTS
  MaxFacCore.py
  MaxFacSlicer/__init__.py
  MaxFacSlicer/child.py
  MaxFacSlicer/follower.py
  MaxFacSlicer/geometry.py
  MaxFacSlicer/logic.py
  MaxFacSlicer/models.py
  MaxFacSlicer/packages.py
  MaxFacSlicer/panel.py
  MaxFacSlicer/results.py
  MaxFacSlicer/selftest.py
  MaxFacSlicer/settings.py
  MaxFacSlicer/worker.py
  maxfac/__init__.py
  maxfac/__main__.py
  maxfac/atomic.py
  maxfac/choices.py
  maxfac/cli/__init__.py
  maxfac/cli/compare.py
  maxfac/cli/demo.py
  maxfac/cli/options.py
  maxfac/cli/segment.py
  maxfac/cli/train.py
  maxfac/errors.py
  maxfac/imaging/__init__.py
  maxfac/imaging/calibration.py
  maxfac/imaging/dicom.py
  maxfac/imaging/files.py
  maxfac/imaging/grid.py
  maxfac/imaging/labels.py
  maxfac/imaging/limits.py
  maxfac/imaging/metrics.py
  maxfac/imaging/picture.py
  maxfac/imaging/region.py
  maxfac/imaging/scan.py
  maxfac/imaging/surfaces.py
  maxfac/jobs/__init__.py
  maxfac/jobs/fibula/__init__.py
  maxfac/jobs/fibula/coarse.py
  maxfac/jobs/fibula/conventions.py
  maxfac/jobs/fibula/fine.py
  maxfac/jobs/fibula/legs.py
  maxfac/jobs/fibula/pipeline.py
  maxfac/jobs/fibula/sides.py
  maxfac/networks/__init__.py
  maxfac/networks/devices.py
  maxfac/networks/models.py
  maxfac/networks/runtime.py
  maxfac/networks/tensors.py
  maxfac/networks/unet.py
  maxfac/progress.py
  maxfac/simulation/__init__.py
  maxfac/simulation/canvas.py
  maxfac/simulation/clutter.py
  maxfac/simulation/fields.py
  maxfac/simulation/leg/__init__.py
  maxfac/simulation/leg/assembly.py
  maxfac/simulation/leg/bones.py
  maxfac/simulation/leg/render.py
  maxfac/simulation/leg/scans.py
  maxfac/simulation/leg/shape.py
  maxfac/simulation/leg/tissues.py
  maxfac/simulation/scanner.py
  maxfac/structures.py
  maxfac/training/__init__.py
  maxfac/training/fibula/__init__.py
  maxfac/training/fibula/batches.py
  maxfac/training/fibula/real.py
  maxfac/training/fibula/recipe.py
  maxfac/training/fibula/simulated.py
  maxfac/training/losses.py
  maxfac/training/trainer.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/UI/MaxFacPanel.ui
  maxfac/models/fibula/bilateral.safetensors
  maxfac/models/fibula/card.json
  maxfac/models/fibula/fine.safetensors
  maxfac/models/fibula/unilateral.safetensors
  )

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
