# rattler-build build --recipe tools/conda --channel conda-forge
package:
  name: ingot
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - cmake -B conda-build -G Ninja -DBUILD_TESTING=OFF
      -DCMAKE_C_COMPILER="$PREFIX/bin/clang" -DCMAKE_CXX_COMPILER="$PREFIX/bin/clang++"
      -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX"
    - cmake --build conda-build --target ingot --parallel "$CPU_COUNT"
    - cmake --install conda-build
    - $PYTHON -m pip install --no-deps --no-build-isolation .

requirements:
  build:
    - cmake >=3.28
    - ninja
  host:
    - mlir 21.1.*
    - llvmdev 21.1.*
    - libonnx 1.22.*
    - libprotobuf
    - libhwy 1.4.*
    - cli11 2.*
    - libzip
    - re2 2025.11.05.*
    - libutf8proc
    - zlib
    - zstd
    - clangxx 21.1.*
    - lld 21.1.*
    - sysroot_linux-64 2.17.*
    - python 3.11.*
    - pip
    - setuptools
  run:
    - libonnx 1.22.*
    # What builds a model's library.
    - clangxx 21.1.*
    - lld 21.1.*
    - llvm-tools 21.1.*
    - sysroot_linux-64 2.17.*
    - python
    - numpy

tests:
  - files:
      source:
        - examples/demo/classifier.onnxtxt
    script:
      - ingot compile examples/demo/classifier.onnxtxt -o libdemo.so
      - python -c "import ingot; assert ingot.load('libdemo.so').run(None, dict(ids=[[3, 1, 4, 1, 5]]))[0].argmax() == 0"

about:
  summary: An ahead-of-time compiler from ONNX to C++
