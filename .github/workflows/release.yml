# When a version is tagged, builds an archive, a Python wheel and npm packages for each system, and attaches them to a
# draft release. It publishes nothing to a registry.
# This workflow has not been run. Nothing has been linked for macOS, and for Windows only with MinGW, not with MSVC.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, ending: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: actions/setup-python@v5
        with: { python-version: "3.12" }
      # On Linux, this builds in a container with an old glibc, so that the program runs on older systems too.
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out dist
      - run: |
          pip install --target installed dist/*.whl
          program=installed/bin/jineng${{ matrix.ending }}
          "$program" test skills
          mkdir packages
          cp dist/*.whl packages
          node npm/pack.mjs "$program" packages
          cp "$program" .
          tar -czf packages/jineng-${{ matrix.target }}.tar.gz jineng${{ matrix.ending }} README.md LICENSE-*
      # Every system writes the package that starts the program, and one copy is enough.
      - if: matrix.target != 'x86_64-unknown-linux-gnu'
        run: rm packages/jineng-[0-9]*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: packages/*

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum jineng-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes jineng-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
