set(MODULE_NAME DentalAISegmentation)

set(MODULE_PYTHON_SCRIPTS
  DentalAISegmentation.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/DentalAISegmentation.svg
  Resources/UI/DentalAISegmentation.ui
  Resources/UI/DentalAISegmentationInputs.ui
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
