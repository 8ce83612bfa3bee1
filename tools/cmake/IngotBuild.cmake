# Helpers for building Ingot itself.

set(runtime "${PROJECT_SOURCE_DIR}/runtime_support")
file(STRINGS "${runtime}/flags.txt" INGOT_RUNTIME_FLAGS REGEX "^-")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  "${runtime}/flags.txt" "${runtime}/api/instruction_sets.def")

add_library(IngotHeaders INTERFACE)
# The runtime's files name each other as they are installed, under this folder.
set(INGOT_INCLUDE_DIR "${PROJECT_BINARY_DIR}/share/ingot/include")
target_include_directories(IngotHeaders INTERFACE
  "${PROJECT_SOURCE_DIR}" "${INGOT_INCLUDE_DIR}")
target_include_directories(IngotHeaders SYSTEM INTERFACE
  "${PROJECT_BINARY_DIR}" ${MLIR_INCLUDE_DIRS})

# One precompiled header takes a file that uses MLIR from 8 s to under 1 s.
set(anchor "${PROJECT_BINARY_DIR}/Precompiled.cpp")
file(CONFIGURE OUTPUT "${anchor}" CONTENT "")
add_library(IngotPrecompiled OBJECT "${anchor}")
target_link_libraries(IngotPrecompiled PRIVATE IngotHeaders)
target_precompile_headers(IngotPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <llvm/ADT/MapVector.h>
  <llvm/ADT/StringExtras.h>
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  <llvm/Support/JSON.h>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # ccache can only keep a precompiled header that holds no time stamps.
  target_compile_options(IngotPrecompiled PRIVATE
    "SHELL:-Xclang -fno-pch-timestamp")
endif()

add_custom_target(IngotGenerated)

# ingot_tablegen(SOURCE.td OUTPUT FLAGS...) runs mlir-tblgen. Every library is
# built after all such outputs.
function(ingot_tablegen source output)
  set(path "${CMAKE_CURRENT_BINARY_DIR}/${output}")
  cmake_path(GET path PARENT_PATH directory)
  file(MAKE_DIRECTORY "${directory}")
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT "${path}"
    COMMAND mlir-tblgen ${ARGN} ${includes} "-I${PROJECT_SOURCE_DIR}"
      --write-if-changed -d "${path}.d" -o "${path}" "${source}"
    DEPENDS "${source}"
    DEPFILE "${path}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
  file(RELATIVE_PATH name "${PROJECT_BINARY_DIR}" "${path}")
  string(MAKE_C_IDENTIFIER "${name}" name)
  add_custom_target(${name} DEPENDS "${path}")
  add_dependencies(IngotGenerated ${name})
endfunction()

# ingot_use_mlir(TARGET) gives a target the include paths, the generated files
# and the precompiled header.
function(ingot_use_mlir target)
  target_link_libraries(${target} PUBLIC IngotHeaders)
  target_precompile_headers(${target} REUSE_FROM IngotPrecompiled)
  add_dependencies(${target} IngotGenerated)
endfunction()

# ingot_library(NAME DIRECTORY LIBRARIES...) builds every source file under
# DIRECTORY into one static library.
function(ingot_library name directory)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS
    "${CMAKE_CURRENT_SOURCE_DIR}/${directory}/*.cpp")
  add_library(${name} STATIC ${sources})
  ingot_use_mlir(${name})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()
