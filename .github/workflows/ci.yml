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
    strategy:
      fail-fast: false
      matrix:
        include:
          - { rust: "1.95", run: .ci/run }
          # A newer Rust has new lints, and a rustdoc format that the API check may not read.
          - { rust: stable, run: cargo xtask test && cargo xtask installs && cargo xtask clients }
    env:
      RUSTUP_TOOLCHAIN: ${{ matrix.rust }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The API is compared with an earlier commit's.
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default --component rust-src
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/atomscope
            ~/.cargo/registry
          key: ${{ runner.os }}-${{ matrix.rust }}-${{ hashFiles('Cargo.lock', '.ci/released', 'xtask/src/setup.rs', 'crates/atomscope-build/src/tools.rs') }}
          restore-keys: ${{ runner.os }}-${{ matrix.rust }}-
      - run: ${{ matrix.run }}
