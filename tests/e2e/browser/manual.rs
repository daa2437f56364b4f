//! The examples of `docs/reference/browser.md`.

use super::{practice::EXAMPLE, run_in};
use crate::support::Server;

fn examples() -> impl Iterator<Item = &'static str> {
    let blocks = include_str!("../../../docs/reference/browser.md").split("```toml\n");
    blocks.skip(1).filter_map(|block| block.split("```").next())
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn the_first_example_passes() {
    let spec = examples().next().unwrap();
    run_in("cdp", &Server::practice(&[]).url(), spec, &[]).exits(0);
}

#[test]
fn the_other_examples_are_parts_of_the_spec_that_is_run_in_every_browser() {
    let parts: Vec<_> = examples().skip(1).collect();
    assert!(!parts.is_empty());
    for part in parts {
        assert!(EXAMPLE.contains(part), "{part}");
    }
}
