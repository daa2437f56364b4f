# Tests on Linux, macOS and Windows. A tag such as v0.2.0 also publishes the programs, with their checksums.
name: release
on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      # The tests compare files byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Run the tests that work on every system
        run: cargo test --locked --workspace --lib --test portable
      - name: Run the tests that need nothing installed
        if: runner.os == 'Linux'
        run: cargo test --locked --workspace
      - run: cargo build --locked --release --target "$TARGET"
      - name: Pack the program as cargo-binstall expects it
        run: |
          program=fencepost
          [[ $TARGET != *windows* ]] || program=fencepost.exe
          mkdir "fencepost-$TARGET"
          cp "target/$TARGET/release/$program" README.md LICENSE "fencepost-$TARGET/"
          tar -czf "fencepost-$TARGET.tgz" "fencepost-$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: fencepost-*.tgz

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- *.tgz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *.tgz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
