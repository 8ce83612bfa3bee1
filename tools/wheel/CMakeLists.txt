# Lays out the wheel, from the compiler that is already built in INGOT_BUILD
# with the conda environment INGOT_TOOLCHAIN.
cmake_minimum_required(VERSION 3.28)
project(IngotWheel NONE)

install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_QUIET
  COMMAND \"${CMAKE_COMMAND}\" --install \"${INGOT_BUILD}\" --strip
    --prefix \"\${CMAKE_INSTALL_PREFIX}/ingot_compiler\")")

# auditwheel leaves these to the system, whose own may be older than the
# toolchain's libraries need.
foreach(name libstdc++.so.6 libgcc_s.so.1)
  file(REAL_PATH "${INGOT_TOOLCHAIN}/lib/${name}" real)
  install(FILES "${real}" DESTINATION ingot_compiler/lib RENAME ${name})
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND \"${INGOT_TOOLCHAIN}/bin/llvm-strip\" --strip-unneeded
      \"\${CMAKE_INSTALL_PREFIX}/ingot_compiler/lib/${name}\")")
endforeach()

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
