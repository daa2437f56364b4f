//! Whatever a student's script prints can be read for verdicts.

#![no_main]

use fencepost_verdicts::grade::{ScriptExit, Transcript};

libfuzzer_sys::fuzz_target!(|output: &str| {
    assert!(Transcript::of(ScriptExit::Code(0), output).has_ended());
});
