add_executable(ingot-list-operators EXCLUDE_FROM_ALL ListOperators.cpp)
ingot_use_mlir(ingot-list-operators)
target_link_libraries(ingot-list-operators PRIVATE IngotCompiler)
add_dependencies(IngotTests ingot-list-operators)
