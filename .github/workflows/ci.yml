name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The API is compared with an earlier commit's.
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/atomscope
            ~/.cargo/registry
          key: ${{ runner.os }}-${{ hashFiles('Cargo.lock', '.ci/released', 'xtask/src/setup.rs', 'crates/atomscope-build/src/tools.rs') }}
          restore-keys: ${{ runner.os }}-
      - run: .ci/run
