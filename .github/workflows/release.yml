name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml
    with:
      slow: true

  policy:
    needs: ci
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: kubewarden/github-actions/kwctl-installer@143b9e4b11ddc47370482267383586e6f1bc7efe # v7.0.1
        with:
          kwctl-version: v1.36.0
      - uses: sigstore/cosign-installer@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: The tag must be the version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: anchore/sbom-action@v0
        with:
          file: Cargo.lock
          format: spdx-json
          output-file: clusterfit.spdx.json
          upload-artifact: false
      - name: Build, annotate, push and sign
        shell: bash
        run: |
          registry="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/policies"
          make push REGISTRY="$registry" | tee push.log
          module="$registry/clusterfit@$(grep -o 'sha256:[0-9a-f]*' push.log)"
          cosign sign --yes "$module"
          cosign attest --yes --type spdxjson --predicate clusterfit.spdx.json "$module"
      - name: Package, push and sign the chart
        shell: bash
        run: |
          registry="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
          make chart REGISTRY="$registry/policies"
          mv target/clusterfit-*.tgz .
          helm push clusterfit-*.tgz "oci://$registry/charts" 2>&1 | tee chart.log
          cosign sign --yes "$registry/charts/clusterfit@$(grep -o 'sha256:[0-9a-f]*' chart.log)"
      - uses: actions/upload-artifact@v4
        with:
          name: policy
          path: |
            annotated-policy.wasm
            clusterfit-*.tgz
            clusterfit.spdx.json

  command:
    needs: ci
    strategy:
      matrix:
        include:
          - {os: ubuntu-latest, target: x86_64-unknown-linux-musl}
          - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {os: macos-latest, target: aarch64-apple-darwin}
          - {os: windows-latest, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - name: Build
        shell: bash
        env:
          TARGET: ${{ matrix.target }}
        run: |
          rustup target add "$TARGET"
          # Two dependencies compile C.
          if [[ $TARGET == *-musl ]]; then
            sudo apt-get update && sudo apt-get install -y musl-tools
            export TARGET_CC=musl-gcc
          fi
          cargo install --locked --path cli --target "$TARGET" --root dist
          # Under this name, kubectl and oc find it as a plugin.
          for program in dist/bin/*; do cp "$program" "dist/bin/kubectl-${program##*/}"; done
          tar -czf "clusterfit-$TARGET.tar.gz" LICENSE -C dist/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: clusterfit-*.tar.gz

  publish:
    needs: [policy, command]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- * >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *
