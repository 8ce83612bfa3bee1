# The engines that the benchmark compares with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # Only for its headers: the library that is timed is the makers' own build.
  - onnxruntime-cpp=1.24.2=*cpu
  - pip:
      - onnxruntime>=1.26
      - openvino>=2026
