ingot_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Codegen)

ingot_library(IngotCodegen .
  IngotDialects LLVMTargetParser MLIRPass MLIRTransforms)
