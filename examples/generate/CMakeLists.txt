# With the folder that chat.py describes:
#   python vocabulary.py smollm2/tokenizer.json > smollm2/vocabulary.txt
#   cmake -B build -DFOLDER=$PWD/smollm2 && cmake --build build
#   build/chat smollm2/vocabulary.txt
cmake_minimum_required(VERSION 3.20)
project(Chat LANGUAGES CXX)

find_package(Ingot REQUIRED)
ingot_add_model(decoder MODEL "${FOLDER}/model.onnx"
  STATE past_key_values.*=present.*
  OPTIONS "--outputs=logits[:,-1]" --cpu native)

add_executable(chat chat.cpp)
target_compile_features(chat PRIVATE cxx_std_17)
target_link_libraries(chat PRIVATE decoder)
