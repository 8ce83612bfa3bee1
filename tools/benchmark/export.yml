# What the scripts that export models need.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu=2.9.1
  - torchvision=0.24.1=cpu*
  - transformers=4.57
  - onnx
  - onnxscript
  - onnxruntime
  - timm
  - pip
  - pip:
      # For the operator samples of tools/sweep.
      - expecttest
