foreach(stage Optimize Schedule)
  ingot_tablegen(${stage}/Passes.td ${stage}/Passes.h.inc
    -gen-pass-decls -name ${stage})
endforeach()

find_package(hwy REQUIRED CONFIG)
find_package(re2 REQUIRED CONFIG)
find_package(utf8proc REQUIRED CONFIG)
cmake_path(GET LLVM_TOOLS_BINARY_DIR PARENT_PATH toolchain_prefix)
file(GLOB toolchain_zig "${toolchain_prefix}/lib/python3.??/site-packages/ziglang/zig")
list(JOIN INGOT_RUNTIME_FLAGS "\", \"" quoted_runtime_flags)
configure_file(Driver/Config.h.in Driver/Config.h @ONLY)

ingot_library(IngotCompiler . IngotCodegen ONNX::onnx protobuf::libprotobuf)
target_link_libraries(IngotCompiler PRIVATE re2::re2 utf8proc::utf8proc)

# Folding calls the functions that a model would, on vectors of one lane.
set(folding Builder/FoldScalars.cpp "${runtime}/simd/rare_math.cpp")
target_sources(IngotCompiler PRIVATE ${folding})
set_source_files_properties(${folding} PROPERTIES
  COMPILE_DEFINITIONS "INGOT_ISA=folding;INGOT_VECTORS=0"
  COMPILE_OPTIONS -ffp-contract=off)
