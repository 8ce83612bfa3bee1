# RUN: %pytest %s
"""Includes point one way, as docs/architecture.md says."""

import re

import pytest
from harness import ROOT

# For each folder, what its files may not include.
FORBIDDEN = {
    "dialects": "codegen|compiler|tools",
    "codegen": "compiler|tools",
    "compiler": "tools",
    "compiler/Import": "codegen",
    "runtime_support": "llvm|mlir|dialects|codegen|compiler|tools",
    "runtime_support/core": "ingot_runtime/(?:api/(?!abi.h)|kernels|simd)",
    "runtime_support/kernels/common": "ingot_runtime/kernels/(?:scalar|vector)",
    "runtime_support/kernels/scalar": r"ingot_runtime/\w+/vector",
}


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_includes(folder):
    files = [*(ROOT / folder).rglob("*.h"), *(ROOT / folder).rglob("*.cpp")]
    pattern = re.compile(f'#include ["<](?:{FORBIDDEN[folder]})')
    assert files
    assert [path.name for path in files if pattern.search(path.read_text())] == []
