# What trains and converts tabular models, and the compilers of trees.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - catboost
      - lightgbm
      - lleaves
      # The last that lleaves works with.
      - llvmlite<0.45
      - onnxmltools
      - onnxruntime>=1.26
      - pandas
      - scikit-learn
      - skl2onnx
      - tl2cgen
      - xgboost-cpu
