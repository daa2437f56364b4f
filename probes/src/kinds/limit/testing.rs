//! What the tests of a limit's cases and values share.

use fencepost_specs::{Limit, LoadOptions, Promise};
use proptest::{prelude::ProptestConfig, test_runner::RngSeed};

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// A limit with these `keys`, which sends its value as the body unless they say otherwise.
pub fn limit(keys: &str) -> Limit {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("spec.toml");
    let send = if keys.contains("send") {
        ""
    } else {
        "send = { post = '/', body = '{{ value }}' }"
    };
    let spec = format!("target.url = 'http://127.0.0.1:1'\n[[limit]]\nname = 'l'\n{send}\n{keys}");
    std::fs::write(&path, spec).unwrap();
    let mut specs = fencepost_specs::load(&[path], &LoadOptions::default()).unwrap();
    let Some(Promise::Limit(limit)) = specs.remove(0).probes.remove(0).at_load else {
        panic!("not a limit")
    };
    *limit
}
