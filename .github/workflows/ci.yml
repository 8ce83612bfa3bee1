name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          # The linter picks files by their latest changes.
          fetch-depth: 0
      # The runner has conda, with which ./dev installs the toolchain.
      - run: .ci/run
      - run: ./dev exec python tools/wheel -o dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl
