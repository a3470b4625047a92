name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: kubewarden/github-actions/kwctl-installer@143b9e4b11ddc47370482267383586e6f1bc7efe # v7.0.1
      - run: .ci/run

  reproducible:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Build in two folders and compare
        run: |
          git clone . "$RUNNER_TEMP/second"
          make policy.wasm
          make -C "$RUNNER_TEMP/second" policy.wasm
          cmp policy.wasm "$RUNNER_TEMP/second/policy.wasm"
