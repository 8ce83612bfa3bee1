find_package(CLI11 REQUIRED CONFIG)
find_package(libzip REQUIRED CONFIG)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(ingot ${sources})
ingot_use_mlir(ingot)
# CLI11's functions are compiled once, in CommandLine.cpp.
target_compile_definitions(ingot PRIVATE CLI11_COMPILE)
target_link_libraries(ingot
  PRIVATE IngotCompiler CLI11::CLI11 libzip::zip ${CMAKE_DL_LIBS})

set_target_properties(ingot PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib;${toolchain_prefix}/lib")
install(TARGETS ingot)

foreach(script reference.py read_csv.py)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${script}" "${data}/${script}"
    SYMBOLIC)
  install(FILES ${script} DESTINATION share/ingot)
endforeach()
