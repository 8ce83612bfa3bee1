# The vector layer and the tuned kernels are tested as they ship: compiled once
# per instruction set, with the flags of a model. Each program is built as
# bin/runtime-NAME-ISA, and the .test files run those that this processor can.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  "${runtime}/simd/*.cpp" "${runtime}/kernels/vector/*.cpp")
set(programs_for_Any simd vector_math product conv integer narrow nibble wide)
set(programs_for_Integer integer nibble)
set(programs_for_Bfloat narrow)

function(ingot_runtime_tests isa products flags)
  set(library runtime-${isa})
  if(products STREQUAL "Integer")
    list(FILTER sources INCLUDE REGEX "/integer/|/(block|packed_product)[.]")
  elseif(products STREQUAL "Bfloat")
    list(FILTER sources EXCLUDE REGEX "/integer/|/conv_")
  endif()
  separate_arguments(flags)
  add_library(${library} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${library} PUBLIC "${INGOT_INCLUDE_DIR}")
  target_compile_definitions(${library} PUBLIC INGOT_ISA=${isa})
  target_compile_options(${library}
    PUBLIC ${INGOT_RUNTIME_FLAGS} ${flags} --system-header-prefix=hwy/
    PRIVATE -O2)
  set_target_properties(${library} PROPERTIES CXX_STANDARD 17)
  foreach(name IN LISTS programs_for_${products})
    set(program runtime-${name}-${isa})
    add_executable(${program} EXCLUDE_FROM_ALL ${name}_test.cpp)
    target_link_libraries(${program} PRIVATE ${library})
    add_dependencies(IngotRuntimeTests ${program})
  endforeach()
endfunction()

add_custom_target(IngotRuntimeTests)
add_dependencies(IngotTests IngotRuntimeTests)
set(row "^INGOT_SET.([a-z0-9_]+), [0-9]+, (UnknownArch|${CMAKE_SYSTEM_PROCESSOR})")
string(APPEND row ", [a-z0-9_]+, ([A-Za-z]+), \"([^\"]*)\"")
file(STRINGS "${runtime}/api/instruction_sets.def" rows REGEX "${row}")
foreach(line IN LISTS rows)
  string(REGEX MATCH "${row}" line "${line}")
  ingot_runtime_tests(${CMAKE_MATCH_1} ${CMAKE_MATCH_3} "${CMAKE_MATCH_4}")
endforeach()
