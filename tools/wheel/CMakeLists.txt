# Lays out the wheel, from the compiler that is already built in INGOT_BUILD.
cmake_minimum_required(VERSION 3.28)
project(IngotWheel NONE)

install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_QUIET
  COMMAND \"${CMAKE_COMMAND}\" --install \"${INGOT_BUILD}\" --strip
    --prefix \"\${CMAKE_INSTALL_PREFIX}/ingot_compiler\")")

# One of the files is a link.
file(GLOB files ../python/ingot/*.*)
foreach(file IN LISTS files)
  file(REAL_PATH "${file}" real)
  install(FILES "${real}" DESTINATION ingot)
endforeach()

# find_package looks beside each folder of the PATH, such as the environment's bin.
install(DIRECTORY "${INGOT_BUILD}/share/ingot/cmake"
  DESTINATION "${SKBUILD_DATA_DIR}/share/ingot")

# Of the code in the command, and in the libraries that auditwheel adds.
install(DIRECTORY licenses DESTINATION "${SKBUILD_METADATA_DIR}")
