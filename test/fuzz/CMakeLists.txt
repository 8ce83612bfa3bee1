# Each fuzzer is a libFuzzer program, bin/fuzz-NAME. Without INGOT_SANITIZE they
# are only compiled, which keeps them in step with what they call.

set(data "${PROJECT_SOURCE_DIR}/tools/ingot/Data")
find_package(libzip REQUIRED CONFIG)

function(ingot_fuzzer name source)
  set(target fuzz-${name})
  if(INGOT_SANITIZE)
    add_executable(${target} EXCLUDE_FROM_ALL ${source} ${ARGN})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${source} ${ARGN})
  endif()
  ingot_use_mlir(${target})
  target_link_libraries(${target} PRIVATE IngotCompiler libzip::zip)
  add_dependencies(IngotTests ${target})
endfunction()

ingot_fuzzer(model Model.cpp MutateModel.cpp)
target_link_libraries(fuzz-model PRIVATE ONNX::onnx)
ingot_fuzzer(dim Dim.cpp)
target_link_libraries(fuzz-dim PRIVATE MLIRAsmParser)
set(npy_reader "${data}/Array.cpp" "${data}/Npy.cpp" "${data}/../Text.cpp")
ingot_fuzzer(npy Npy.cpp ${npy_reader})
ingot_fuzzer(npz Npz.cpp ${npy_reader} "${data}/Npz.cpp")
ingot_fuzzer(weights Weights.cpp)
