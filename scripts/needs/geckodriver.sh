#!/usr/bin/env bash
# Firefox's driver, which Debian does not package. conda-forge's is quicker than compiling it.
set -euo pipefail

if [[ -x $TEST_TOOLS/gecko/bin/geckodriver ]]; then
    exit 0
elif command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$TEST_TOOLS/gecko" --channel conda-forge geckodriver=0.37.1
else
    cargo install --locked --debug --root "$TEST_TOOLS/gecko" geckodriver@0.37.1
fi
