#!/usr/bin/env bash
# The linter of GitHub workflows, which Debian does not package.
set -euo pipefail

if [[ -x $TEST_TOOLS/actionlint/bin/actionlint ]]; then
    exit 0
elif command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --no-deps --prefix "$TEST_TOOLS/actionlint" --channel conda-forge actionlint
else
    GOBIN="$TEST_TOOLS/actionlint/bin" go install github.com/rhysd/actionlint/cmd/actionlint@latest
fi
