add_executable(ingot-list-operators ListOperators.cpp)
ingot_use_mlir(ingot-list-operators)
target_link_libraries(ingot-list-operators PRIVATE IngotCompiler)
