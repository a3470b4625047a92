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
        with:
          # The test of upgrading builds the last release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - uses: kubewarden/github-actions/kwctl-installer@143b9e4b11ddc47370482267383586e6f1bc7efe # v7.0.1
        with:
          kwctl-version: ${{ env.KUBEWARDEN_VERSION }}
      - name: Take the programs and the charts from Kubewarden's release
        if: inputs.slow
        run: |
          mkdir "$RUNNER_TEMP/bin"
          for program in policy-server controller audit-scanner; do
            container=$(docker create "ghcr.io/kubewarden/adm-controller/$program:$KUBEWARDEN_VERSION")
            docker cp "$container:/$program" "$RUNNER_TEMP/bin"
          done
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
          git clone --depth 1 --branch "$KUBEWARDEN_VERSION" https://github.com/kubewarden/adm-controller "$RUNNER_TEMP/kubewarden"
          {
            echo "KUBEWARDEN_CHARTS=$RUNNER_TEMP/kubewarden/charts"
            echo "KUBEWARDEN_CONTROLLER=$RUNNER_TEMP/bin/controller"
            echo "KUBEWARDEN_AUDIT_SCANNER=$RUNNER_TEMP/bin/audit-scanner"
          } >>"$GITHUB_ENV"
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
