# The vector layer and the tuned kernels are tested as they ship: compiled once
# per instruction set. Each program is built as bin/runtime-NAME-ISA, and the
# .test files run those that this processor can.

set(runtime "${PROJECT_SOURCE_DIR}/runtime_support")
file(GLOB sources CONFIGURE_DEPENDS
  "${runtime}/simd/*.cpp" "${runtime}/kernels/*.cpp")
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

function(ingot_runtime_tests isa)
  set(library runtime-${isa})
  add_library(${library} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${library} PUBLIC "${runtime}")
  target_include_directories(${library} SYSTEM PUBLIC "${HIGHWAY_INCLUDE_DIR}")
  target_compile_definitions(${library} PUBLIC
    INGOT_ISA=${isa} hwy=hwy_${isa} HWY_NO_LIBCXX HWY_DISABLE_PCLMUL_AES)
  target_compile_options(${library} PUBLIC -fno-math-errno ${ARGN} PRIVATE -O2)
  set_target_properties(${library} PROPERTIES CXX_STANDARD 17)
  foreach(name simd vector_math product conv)
    set(program runtime-${name}-${isa})
    add_executable(${program} EXCLUDE_FROM_ALL ${name}_test.cpp)
    target_link_libraries(${program} PRIVATE ${library})
    add_dependencies(IngotRuntimeTests ${program})
  endforeach()
endfunction()

add_custom_target(IngotRuntimeTests)
add_dependencies(IngotTests IngotRuntimeTests)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  ingot_runtime_tests(baseline -march=x86-64)
  ingot_runtime_tests(avx2 -march=x86-64-v3)
  ingot_runtime_tests(avx512 -march=x86-64-v4)
else()
  ingot_runtime_tests(baseline)
endif()
