# Runs the tests on all three systems. Those against real servers and agents run only on Linux.
name: Tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    # The script installs Debian's packages, and one test makes a network namespace.
    container: { image: "rust:1-bookworm", options: --privileged }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
      - run: apt-get update -q && apt-get install -qy python3-venv python3-pip
      - run: bash .ci/run

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@stable
        with:
          components: clippy
      - name: Get the GNU tools that the tests' scripts use
        run: |
          brew install coreutils gnu-sed
          for it in coreutils gnu-sed; do echo "$(brew --prefix "$it")/libexec/gnubin" >>"$GITHUB_PATH"; done
      # The watcher keeps each file open.
      - run: ulimit -n 10240 && cargo test --locked --no-fail-fast

  windows:
    runs-on: windows-2025
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@stable
      - run: cargo test --locked --lib
      # The other modules use scripts as programs, or Unix's signals, links and paths.
      - run: "cargo test --locked --test it -- acp:: agent_protocols:: architecture:: mcp:: plain:: what_if::"
