# What makes the files of the decoder that generates text, and llama.cpp, which pip
# builds for this processor.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu=2.9.1
  - pip
  - pip:
      - gguf
      - llama-cpp-python
      - onnx
      - onnx-ir
      - onnxruntime>=1.26
      - onnxruntime-genai
      - transformers>=5
