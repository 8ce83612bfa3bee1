# The build tree has the layout of an installed one, made of links.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
set(data "${PROJECT_BINARY_DIR}/share/ingot")
file(MAKE_DIRECTORY "${data}/include")
file(CREATE_LINK "${HIGHWAY_INCLUDE_DIR}/hwy" "${data}/include/hwy" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime_support"
  "${data}/include/ingot_runtime"
  SYMBOLIC)
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/licenses" "${data}/licenses"
  SYMBOLIC)

# The system's gcc takes its linker from the PATH, where the toolchain's would
# mix two C libraries. This folder comes before the toolchain's.
find_program(SYSTEM_LINKER ld PATHS /usr/bin NO_DEFAULT_PATH)
if(SYSTEM_LINKER)
  file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  file(CREATE_LINK "${SYSTEM_LINKER}" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ld"
    SYMBOLIC)
endif()

include(CMakePackageConfigHelpers)
configure_file(cmake/IngotConfig.cmake "${data}/cmake/IngotConfig.cmake" COPYONLY)
write_basic_package_version_file("${data}/cmake/IngotConfigVersion.cmake"
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY "${data}/cmake" licenses DESTINATION share/ingot)
install(DIRECTORY "${HIGHWAY_INCLUDE_DIR}/hwy" DESTINATION share/ingot/include
  PATTERN contrib EXCLUDE PATTERN tests EXCLUDE)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/runtime_support/"
  DESTINATION share/ingot/include/ingot_runtime
  FILES_MATCHING PATTERN *.h PATTERN *.cpp PATTERN *.def PATTERN *.mjs PATTERN *.mts)

add_subdirectory(ingot)
add_subdirectory(ingot-opt)
