set(MODULE_NAME FibulaSegmentation)

set(MODULE_PYTHON_SCRIPTS
  FibulaSegmentation.py
  FibulaSegmentationLib/__init__.py
  FibulaSegmentationLib/measures.py
  FibulaSegmentationLib/panel.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/FibulaSegmentation.svg
  Resources/UI/FibulaSegmentation.ui
  Resources/UI/FibulaSegmentationResults.ui
  )

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
