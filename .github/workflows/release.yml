# Builds the packages for every system, and tries them there. A tag also gets a draft release. Nothing goes to a
# registry: docs/internals/releasing.md has that step.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs the glibc that it was linked with, or a newer one.
          - system: linux-x64
            runner: ubuntu-22.04
          - system: linux-arm64
            runner: ubuntu-22.04-arm
          - system: darwin-arm64
            runner: macos-15
          - system: darwin-x64
            runner: macos-15-intel
          - system: win32-x64
            runner: windows-2025
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      # Otherwise users would need Visual C++'s runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      SYSTEM: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo xtask dist --for-registry

      - name: Record the example's suite with the npm packages
        working-directory: examples/blueprint
        run: |
          npm ci --ignore-scripts
          npm install --offline --no-save --ignore-scripts ../../target/dist/*.tgz
          npx --no -- stackmark record -- npx jest
          npx --no -- stackmark coverage stackmark.rec --fail-under 50

      - name: Keep one copy of what is the same on every system
        if: matrix.system != 'linux-x64'
        run: find target/dist -type f ! -name "*$SYSTEM*" -delete
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.system }}
          path: target/dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Check that the tag names the packages' version
        run: test -f "stackmark-${GITHUB_REF_NAME#v}.tgz"
      - run: sha256sum stackmark-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." stackmark-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
