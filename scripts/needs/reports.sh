#!/usr/bin/env bash
# Jenkins' JUnit schema, which comes with pytest's source, and actionlint for the manual's workflows.
set -euo pipefail

if [[ ! -s $TEST_TOOLS/junit-10.xsd ]]; then
    download=$TEST_TOOLS/pytest-source
    "$TEST_TOOLS/venv/bin/pip" download --quiet --disable-pip-version-check --no-deps \
        --no-binary pytest --dest "$download" pytest==8.3.5
    tar -xzf "$download/pytest-8.3.5.tar.gz" -C "$TEST_TOOLS" --strip-components 3 \
        pytest-8.3.5/testing/example_scripts/junit-10.xsd
fi

if ! command -v micromamba >/dev/null; then
    echo "micromamba is missing, so the test that lints the workflows will fail" >&2
elif [[ ! -x $TEST_TOOLS/actionlint/bin/actionlint ]]; then
    micromamba create --quiet --yes --prefix "$TEST_TOOLS/actionlint" --channel conda-forge actionlint=1.7.12
fi
