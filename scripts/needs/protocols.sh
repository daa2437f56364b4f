#!/usr/bin/env bash
# The gRPC client of the manual's recipe, which Debian does not package.
set -euo pipefail

if [[ -x $TEST_TOOLS/grpcurl/bin/grpcurl ]]; then
    exit 0
elif command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$TEST_TOOLS/grpcurl" --channel conda-forge grpcurl=1.9.3
else
    GOBIN="$TEST_TOOLS/grpcurl/bin" go install github.com/fullstorydev/grpcurl/cmd/grpcurl@v1.9.3
fi
