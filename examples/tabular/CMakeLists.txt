# cmake -B build && cmake --build build && build/label pro 12 free 12
cmake_minimum_required(VERSION 3.20)
project(churn C)
find_package(Ingot REQUIRED)
find_package(Python3 REQUIRED)

set(model "${CMAKE_CURRENT_BINARY_DIR}/churn.onnx")
add_custom_command(OUTPUT "${model}" DEPENDS fit.py VERBATIM
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/fit.py" "${model}")
ingot_add_model(churn MODEL "${model}" OPTIONS --shape plan=1,1 --shape visits=1,1)

add_executable(label main.c)
target_link_libraries(label PRIVATE churn)
