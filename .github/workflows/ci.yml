name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      slow:
        description: Whether to run `make slow-tests` too
        type: boolean

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      KUBEWARDEN_VERSION: v1.36.0
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: kubewarden/github-actions/kwctl-installer@143b9e4b11ddc47370482267383586e6f1bc7efe # v7.0.1
        with:
          kwctl-version: ${{ env.KUBEWARDEN_VERSION }}
      - name: Take the policy-server and the CRDs from Kubewarden's release
        if: inputs.slow
        run: |
          container=$(docker create "ghcr.io/kubewarden/adm-controller/policy-server:$KUBEWARDEN_VERSION")
          mkdir "$RUNNER_TEMP/bin"
          docker cp "$container:/policy-server" "$RUNNER_TEMP/bin"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
          git clone --depth 1 --branch "$KUBEWARDEN_VERSION" https://github.com/kubewarden/adm-controller "$RUNNER_TEMP/kubewarden"
          echo "KUBEWARDEN_CRDS=$RUNNER_TEMP/kubewarden/charts/kubewarden-crds/templates/crds" >>"$GITHUB_ENV"
      - name: Run the tests
        # As root, because the trial's tests give a file a capability and make Debian roots.
        run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" .ci/run ${{ inputs.slow && '--slow' || '' }}
        env:
          FAIL_ON_SKIP: "1"

  fuzz-targets:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo check --manifest-path fuzz/Cargo.toml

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
