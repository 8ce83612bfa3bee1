ingot_tablegen(Dim/DimOps.td Dim/DimEnums.h.inc -gen-enum-decls)
ingot_tablegen(Dim/DimOps.td Dim/DimEnums.cpp.inc -gen-enum-defs)

ingot_tablegen(Graph/GraphBase.td Graph/GraphEnums.h.inc -gen-enum-decls)
ingot_tablegen(Graph/GraphBase.td Graph/GraphEnums.cpp.inc -gen-enum-defs)
ingot_tablegen(Graph/GraphBase.td Graph/GraphTypes.h.inc -gen-typedef-decls)
ingot_tablegen(Graph/GraphBase.td Graph/GraphTypes.cpp.inc -gen-typedef-defs)

set(stem Runtime/Runtime)
foreach(part IN ITEMS "h;decls" "cpp;defs")
  list(POP_FRONT part suffix kind)
  ingot_tablegen(${stem}Base.td ${stem}Enums.${suffix}.inc -gen-enum-${kind})
  ingot_tablegen(${stem}Base.td ${stem}Attributes.${suffix}.inc -gen-attrdef-${kind})
  ingot_tablegen(${stem}Base.td ${stem}Interfaces.${suffix}.inc -gen-op-interface-${kind})
  ingot_tablegen(${stem}Ops.td ${stem}Types.${suffix}.inc -gen-typedef-${kind})
endforeach()

foreach(name Graph Kernel Runtime)
  set(stem ${name}/${name})
  ingot_tablegen(${stem}Ops.td ${stem}Dialect.h.inc -gen-dialect-decls)
  ingot_tablegen(${stem}Ops.td ${stem}Dialect.cpp.inc -gen-dialect-defs)
endforeach()

foreach(name Dim Graph Kernel Runtime)
  set(stem ${name}/${name})
  ingot_tablegen(${stem}Ops.td ${stem}Ops.h.inc -gen-op-decls)
  ingot_tablegen(${stem}Ops.td ${stem}Ops.cpp.inc -gen-op-defs)
endforeach()

ingot_library(IngotDialects .
  MLIRArithDialect MLIRFuncDialect MLIRIR MLIRMathDialect MLIRMemRefDialect
  MLIRSCFDialect MLIRVectorDialect)
