cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(MaxFac)

set(EXTENSION_HOMEPAGE "https://github.com/MaxFac/SlicerMaxFac")
set(EXTENSION_CONTRIBUTORS "MaxFac maintainers")
set(EXTENSION_DESCRIPTION "Finds the mandible or all bone in a dental cone-beam CT with metal, and both fibulas in a leg CT, as segments and surface models for planning jaw reconstruction, and finds and measures resorption in a tooth. Research software, not a medical device.")
set(EXTENSION_ICONURL "https://raw.githubusercontent.com/MaxFac/SlicerMaxFac/main/Resources/MaxFac.png")
set(EXTENSION_SCREENSHOTURLS "https://raw.githubusercontent.com/MaxFac/SlicerMaxFac/main/Resources/DentalAISegmentation.png")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(MaxFacCore)
add_subdirectory(DentalAISegmentation)
add_subdirectory(ECRTexture)
add_subdirectory(FibulaSegmentation)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
