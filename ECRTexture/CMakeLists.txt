set(MODULE_NAME ECRTexture)

set(MODULE_PYTHON_SCRIPTS
  ECRTexture.py
  ECRTextureLib/__init__.py
  ECRTextureLib/delivery.py
  ECRTextureLib/logic.py
  ECRTextureLib/measures.py
  ECRTextureLib/panel.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/ECRTexture.svg
  Resources/UI/ECRTexture.ui
  Resources/UI/ECRTextureInputs.ui
  Resources/UI/ECRTextureResults.ui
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
