ingot_library(IngotCompiler . IngotDialects MLIRPass MLIRTransforms ONNX::onnx protobuf::libprotobuf)
