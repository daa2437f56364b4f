#!/usr/bin/env bash
# The newer Compose, from conda-forge, and the images of the example stack. Only the tests of the
# Docker driver need them, so a machine that cannot have them gets a warning.
set -euo pipefail

if ! command -v micromamba >/dev/null; then
    echo "micromamba is missing, so the tests of the newer Compose will fail" >&2
elif [[ ! -x $TEST_TOOLS/compose/bin/docker-compose ]]; then
    micromamba create --quiet --yes --prefix "$TEST_TOOLS/compose" --channel conda-forge docker-compose=5.5.1
fi

if docker info >/dev/null; then
    tests/apps/compose/build-images.sh
else
    echo "Docker is not running, so the tests of the Docker driver will fail" >&2
fi
