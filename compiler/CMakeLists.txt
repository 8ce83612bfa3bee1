foreach(stage Optimize Schedule)
  ingot_tablegen(${stage}/Passes.td ${stage}/Passes.h.inc
    -gen-pass-decls -name ${stage})
endforeach()

ingot_library(IngotCompiler . IngotCodegen ONNX::onnx protobuf::libprotobuf)
