//! What the unit tests share.

use std::time::Duration;

use fencepost_evidence::{Answer, Class, Observation, Outcome, Sent};
use fencepost_specs::{Expectation, LoadOptions, Promise};

/// The promise of the one probe in `spec`.
pub(crate) fn promise(spec: &str) -> Promise {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("spec.toml");
    std::fs::write(&path, format!("target.url = 'http://127.0.0.1:1'\n{spec}")).unwrap();
    let mut specs = fencepost_specs::load(&[path], &LoadOptions::default()).unwrap();
    specs.remove(0).probes.remove(0).at_load.unwrap()
}

pub(crate) fn expectation(toml: &str) -> Expectation {
    let spec =
        format!("[[check]]\nname = 'c'\nsend.get = '/a'\ncontrol.send.get = '/b'\nexpect = {toml}");
    let Promise::Check(check) = promise(&spec) else {
        panic!("not a check")
    };
    check.expect.render(&Default::default()).unwrap()
}

pub(crate) fn observed(answer: Answer) -> Observation {
    Observation::new(
        Sent::default(),
        Outcome::Answer(answer),
        Duration::from_millis(10),
    )
}

pub(crate) fn reply(status: i32, text: &str) -> Observation {
    let class = match status {
        ..400 => Class::Succeeded,
        401 | 429 => Class::Denied,
        400..500 => Class::Refused,
        _ => Class::Crashed,
    };
    observed(Answer::new(class, Some(status), text.to_owned()))
}
