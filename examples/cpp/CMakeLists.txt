# cmake -B build && cmake --build build && build/classify
cmake_minimum_required(VERSION 3.20)
project(Classify LANGUAGES CXX)

find_package(Ingot REQUIRED)
ingot_add_model(classifier MODEL ../demo/classifier.onnxtxt DIMS seq=1..512)

add_executable(classify main.cpp)
target_link_libraries(classify PRIVATE classifier)
install(TARGETS classify)
