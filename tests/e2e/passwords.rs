//! `works`, for a value that cannot be read back.

use crate::support::{Mock, Reply, Run, run_spec};

/// Runs a limit of `max` characters on an app that compares what `stored` and `given` make of a password.
fn run(max: usize, stored: fn(&[u8]) -> &[u8], given: fn(&[u8]) -> &[u8]) -> Run {
    let mut password = Vec::new();
    let mock = Mock::stateful(
        move |request| match (request.path(), request.string("password")) {
            ("/set", new) => {
                password = stored(new.as_bytes()).to_vec();
                Reply::accept_if(new.chars().count() <= max)
            }
            (_, tried) => Reply::status(if given(tried.as_bytes()) == password {
                200
            } else {
                401
            }),
        },
    );
    let spec = format!(
        "[[limit]]\nname = 'it'\nmax = {max}\nunit = 'chars'\ngood = 10\n\
         send = {{ post = '/set', json.password = '{{{{ value }}}}' }}\n\
         works = {{ post = '/login', json.password = '{{{{ value }}}}' }}"
    );
    run_spec(&mock.url(), &spec)
}

fn whole(password: &[u8]) -> &[u8] {
    password
}

fn first_72(password: &[u8]) -> &[u8] {
    &password[..password.len().min(72)]
}

#[test]
fn a_whole_password_passes() {
    let run = run(128, whole, whole);
    run.exits(0).probe("it").has_claim("works", "proved");
}

#[test]
fn a_cut_at_72_bytes_is_found_also_where_only_wide_letters_reach_it() {
    let long = run(128, first_72, first_72);
    long.exits(1)
        .probe("it")
        .has_edge(72)
        .says("only the first 72 characters count");
    let short = run(64, first_72, first_72);
    short.exits(1).probe("it").says("last character changed");
}

#[test]
fn a_password_that_is_cut_only_when_it_is_set_does_not_work() {
    let run = run(128, first_72, whole);
    run.exits(1).probe("it").says("accepted, and does not work");
}

#[test]
fn a_step_that_takes_any_password_or_none_proves_nothing() {
    let any = run(20, |_| b"", |_| b"");
    any.exits(3).probe("it").says("whatever the value was");
    let none = run(20, whole, |_| b"-");
    none.exits(3).probe("it").says("check that step");
}
