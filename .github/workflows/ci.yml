name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      # Some of the tests with a rig read files that cannot be published.
      - run: .ci/run --no-rigs
      - name: Run the four agent clients against a scripted model
        run: |
          npm ci --prefix .ci/clients --ignore-scripts --no-audit --no-fund
          for client in claude-code codex gemini-cli opencode; do
            # This runner restricts user namespaces, so root creates the network namespace.
            sudo env "PATH=$PATH" python3 -B tests/rigs/check_agent.py target/debug/cheap-eyes .ci/clients/node_modules "$client"
          done
      - name: Check the dependencies for security advisories
        run: PATH=$PATH:$PWD/target/ci-tools/deny/bin cargo deny --locked check advisories

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install ${{ env.RUSTUP_TOOLCHAIN }} --profile minimal
      - run: cargo run --locked --package cheap-eyes -- run "who may copy the software?" LICENSE
