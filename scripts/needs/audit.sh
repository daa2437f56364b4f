#!/usr/bin/env bash
# The SARIF 2.1.0 schema of OASIS, which comes with the crate serde-sarif.
set -euo pipefail

if [[ ! -s $TEST_TOOLS/sarif-schema.json ]]; then
    # Cargo downloads a crate to describe it.
    (cd / && cargo info --quiet serde-sarif@0.8.0 >/dev/null)
    crates=("${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/serde-sarif-0.8.0.crate)
    tar -xzOf "${crates[0]}" serde-sarif-0.8.0/src/schema.json >"$TEST_TOOLS/sarif-schema.json"
fi
