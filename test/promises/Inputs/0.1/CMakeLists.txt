cmake_minimum_required(VERSION 3.20)
project(Promises LANGUAGES C CXX)

find_package(Ingot 0.1 REQUIRED)
ingot_add_model(shift STATIC MODEL model.onnxtxt DIMS n=1..8 OPTIONS --cpu native)

add_executable(in_c program.c)
add_executable(in_cpp program.cpp)
target_link_libraries(in_c PRIVATE shift)
target_link_libraries(in_cpp PRIVATE shift)
