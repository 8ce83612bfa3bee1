# python export.py build    (in the environment of tools/benchmark/export.yml)
# cmake -B build && cmake --build build && build/train build
cmake_minimum_required(VERSION 3.20)
project(Train LANGUAGES CXX)

find_package(Ingot REQUIRED)
ingot_add_model(step MODEL "${PROJECT_BINARY_DIR}/step.onnx")

add_executable(train main.cpp)
target_link_libraries(train PRIVATE step)
