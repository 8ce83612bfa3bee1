file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.cpp")
ingot_gtest(ingot-unit-tests ${sources})
ingot_use_mlir(ingot-unit-tests)
target_link_libraries(ingot-unit-tests PRIVATE IngotDialects MLIRAsmParser)
# GoogleTest asks for -pthread, which the precompiled header was built without.
set_property(TARGET Threads::Threads PROPERTY INTERFACE_COMPILE_OPTIONS "")
