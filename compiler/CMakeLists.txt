ingot_tablegen(Optimize/Passes.td Optimize/Passes.h.inc
  -gen-pass-decls -name Optimize)
ingot_library(IngotCompiler . IngotDialects MLIRPass MLIRTransforms ONNX::onnx protobuf::libprotobuf)
