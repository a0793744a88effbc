# Builds the archive, the npm packages and the wheel for each platform, and tests the packages. It publishes nothing.
name: Packages

on:
  workflow_dispatch:
  push:
    tags: ['v*']
  pull_request:
    paths: ['.github/workflows/packages.yml', 'Cargo.lock', 'packaging/**', 'scripts/**', 'tests/packages/**']

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary can need a glibc as new as the one that it is linked with. Debian 12's is older than the runner's.
          - { platform: linux-x64, runner: ubuntu-24.04, container: 'buildpack-deps:bookworm' }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: 'buildpack-deps:bookworm' }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025 }
          - { platform: win32-arm64, runner: windows-11-arm }
    steps:
      - name: Prepare Windows
        if: runner.os == 'Windows'
        # The binary embeds text files, whose line ends must stay. With the C runtime linked in, it needs no Visual C++
        # redistributable. The runners have no NASM, which the TLS library would otherwise look for.
        run: |
          git config --global core.autocrlf false
          echo 'RUSTFLAGS=-C target-feature=+crt-static' >>"$GITHUB_ENV"
          echo 'AWS_LC_SYS_PREBUILT_NASM=1' >>"$GITHUB_ENV"
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: '1.95'
      - uses: actions/setup-node@v6
        with:
          node-version: 20
          package-manager-cache: false
      - uses: actions/setup-python@v6
        if: runner.os != 'Linux'
        with:
          python-version: '3.12'
      # The Python of setup-python is built for the runner's glibc, and not for the container's.
      - name: Install Debian's Python
        if: runner.os == 'Linux'
        run: apt-get update && apt-get install --yes python3-venv
      - name: Build
        run: scripts/release target/dist
      - name: Test the packages
        run: |
          npm ci
          tests/packages/run target/dist
      - uses: actions/upload-artifact@v7
        with:
          name: toolbind-${{ matrix.platform }}
          path: target/dist
          if-no-files-found: error
