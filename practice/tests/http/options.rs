//! The flags, and the names of the faults.

use std::collections::HashSet;

use clap::{Parser, ValueEnum};
use fencepost_practice::{Fault, Flaw, Limit, Options};

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    options: Options,
}

fn parse(line: &str) -> Result<Options, clap::Error> {
    Command::try_parse_from(line.split(' ')).map(|command| command.options)
}

#[test]
fn no_flags_give_the_defaults() {
    assert_eq!(parse("practice").unwrap(), Options::default());
}

#[test]
fn flags_take_sizes_durations_and_faults() {
    let options = parse(
        "practice --max-upload 2MiB --lock-window 1500ms --fault notes-cut --fault quota-race",
    )
    .unwrap();
    assert_eq!(
        (options.max_upload, options.lock_window.as_millis()),
        (2 << 20, 1500)
    );
    assert_eq!(
        options.faults,
        [
            Fault::Limit(Limit::Notes, Flaw::Cut),
            Fault::Limit(Limit::Quota, Flaw::Race)
        ]
    );
}

#[test]
fn a_flaw_that_a_limit_cannot_have_is_refused() {
    let error = parse("practice --fault notes-race").unwrap_err();
    assert_eq!(error.kind(), clap::error::ErrorKind::InvalidValue);
}

#[test]
fn every_fault_has_a_name_and_a_help_line_of_its_own() {
    let faults = Fault::value_variants();
    let names: HashSet<_> = faults.iter().map(Fault::to_string).collect();
    let helps: HashSet<_> = faults.iter().map(|fault| fault.help()).collect();
    assert_eq!((names.len(), helps.len()), (faults.len(), faults.len()));
}
