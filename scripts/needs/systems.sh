#!/usr/bin/env bash
# The source of the standard library, from which scripts/check-systems builds it for other systems.
set -euo pipefail

if [[ -d $TEST_TOOLS/rust-src/lib/rustlib/src ]]; then
    exit 0
elif command -v micromamba >/dev/null; then
    version=$(rustc --version | cut -d ' ' -f 2)
    micromamba create --quiet --yes --no-deps --prefix "$TEST_TOOLS/rust-src" --channel conda-forge "rust-src=$version"
else
    rustup component add rust-src
    ln -sfn "$(rustc --print sysroot)" "$TEST_TOOLS/rust-src"
fi
