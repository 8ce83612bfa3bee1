# The toolchain that `./dev` installs.
name: ingot
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The compiler's libraries.
  - mlir=21.1
  - llvmdev=21.1
  - libonnx=1.22
  - libprotobuf
  - libhwy=1.4
  - cli11=2
  - libzip=1
  # Automaton.cpp declares three functions for which this has no header.
  - re2=2025.11.05
  - libutf8proc=2
  - zlib
  - zstd
  # Building Ingot and the models that it generates.
  - clangxx=21.1
  - compiler-rt=21.1
  - lld=21.1
  - llvm-tools=21.1
  - sysroot_linux-64=2.17
  - cmake>=3.28
  - ninja
  - ccache
  # Tests and linters.
  - lit
  - gtest
  - clang-tools=21.1
  - python=3.11
  - numpy
  - pytest
  - ruff
  - mypy
  - pandas
  # Examples.
  - tokenizers=0.23
  - huggingface_hub=1
  - distributed=2026
  # The references that results are compared with. conda-forge's are older.
  - pip
  - pip:
      - onnx==1.24.0
      - onnxruntime==1.32.0
      # The backend suite makes its expected values with it. From 0.7 on, a cast
      # to a narrow integer gives 0 out of range, where it used to wrap.
      - ml_dtypes==0.6.0
      # examples/tabular.
      - skl2onnx>=1.20,<2
      # The wheel, and the C libraries of other targets.
      - ziglang==0.17.1
      - scikit-build-core>=1.2,<2
      - auditwheel>=6.8,<7
      - patchelf
      - wheel
