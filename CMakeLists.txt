cmake_minimum_required(VERSION 3.28)

# The toolchain's libraries were built for the toolchain's compiler.
if(NOT DEFINED CMAKE_CXX_COMPILER AND EXISTS "$ENV{CONDA_PREFIX}/bin/clang++")
  set(CMAKE_C_COMPILER "$ENV{CONDA_PREFIX}/bin/clang")
  set(CMAKE_CXX_COMPILER "$ENV{CONDA_PREFIX}/bin/clang++")
endif()

project(Ingot VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")

# The default keeps assertions, and builds much faster than -O2 for a compiler
# whose run time is mostly the C++ compiler's.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wno-unused-parameter)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_link_options(-fuse-ld=lld)
endif()

option(INGOT_SANITIZE "Build with ASan, UBSan and coverage for fuzzers" OFF)
if(INGOT_SANITIZE)
  # The toolchain's Abseil was built without the fields that ASan adds to it.
  add_compile_definitions(NDEBUG_SANITIZER)
  set(checks -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr)
  add_compile_options(${checks} -fno-sanitize-recover=all
    -fno-sanitize-coverage=trace-cmp)
  add_link_options(${checks})
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
endif()

find_package(MLIR REQUIRED CONFIG)
find_package(Protobuf REQUIRED CONFIG)
find_package(ONNX REQUIRED CONFIG)

# MLIR's archives name all of LLVM, a library of 183 MB, for its Support alone.
foreach(library IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(needs ${library} INTERFACE_LINK_LIBRARIES)
  if(needs)
    list(TRANSFORM needs REPLACE "^LLVM$" LLVMSupport)
    set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
  endif()
endforeach()

include(tools/cmake/IngotBuild.cmake)

add_subdirectory(dialects)
add_subdirectory(codegen)
add_subdirectory(compiler)
add_subdirectory(tools)

option(BUILD_TESTING "Configure the tests, which need lit and GoogleTest" ON)
if(BUILD_TESTING)
  add_subdirectory(test)
endif()
