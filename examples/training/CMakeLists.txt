# python export.py build    (in the environment of tools/benchmark/export.yml)
# cmake -B build && cmake --build build && build/train build
# cmake -B build && cmake --build build && build/label build/vocab.txt "the soup was superb"
cmake_minimum_required(VERSION 3.20)
project(Train LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(Ingot REQUIRED)
set(model "${PROJECT_BINARY_DIR}/model.onnx")
ingot_add_model(step MODEL "${model}"
  TRAIN *classifier.* *.layer.4.* *.layer.5.* LOSS cross-entropy OPTIMIZER adamw)
add_executable(train train.cpp)
target_link_libraries(train PRIVATE step)

set(learned "${PROJECT_BINARY_DIR}/learned.safetensors")
if(EXISTS "${learned}")
  ingot_add_model(tuned MODEL "${model}" WEIGHTS_FROM "${learned}")
  add_executable(label label.cpp)
  target_link_libraries(label PRIVATE tuned)
endif()
