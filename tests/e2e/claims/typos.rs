//! A typo in any path, field or header of the example specs must not leave a pass.

use std::fs;

use toml::{Table, Value};

use super::table::side_by_side;
use crate::support::{Project, Server, repository};

const KINDS: [&str; 7] = [
    "limit", "input", "check", "budget", "alike", "access", "lifetime",
];
/// The keys that hold a path or a JSONPath.
const PATHS: [&str; 4] = ["get", "post", "delete", "pick"];
/// The keys whose own keys are the names of fields or headers.
const NAMES: [&str; 5] = ["json", "form", "query", "files", "headers"];
/// No verdict relies on this: it need only be answered otherwise than `a` is, as a mistyped one is too.
const HARMLESS: &str = "enumeration: control";

/// Each way to put one typo into `value`, with the keys that lead to it.
fn typos(value: &Value, key: &str) -> Vec<(String, Value)> {
    let within = |place: String, inner: &Value, key: &str, put: &dyn Fn(Value) -> Value| {
        let found = typos(inner, key).into_iter();
        found
            .map(|(rest, typo)| (format!("{place} {rest}"), put(typo)))
            .collect::<Vec<_>>()
    };
    match value {
        Value::String(path) if PATHS.contains(&key) => {
            let (start, rest) = path.split_at(path.find(char::is_alphabetic).unwrap());
            vec![(path.clone(), format!("{start}x{rest}").into())]
        }
        Value::Array(items) => {
            let put = |index: usize, typo| {
                let mut items = items.clone();
                items[index] = typo;
                Value::Array(items)
            };
            let items = items.iter().enumerate();
            items
                .flat_map(|(index, item)| {
                    within(index.to_string(), item, key, &|typo| put(index, typo))
                })
                .collect()
        }
        Value::Table(table) => {
            let put = |name: &str, new_name: String, value| {
                let mut table = table.clone();
                table.remove(name);
                table.insert(new_name, value);
                Value::Table(table)
            };
            let each = table
                .iter()
                .flat_map(|(name, inner)| match NAMES.contains(&key) {
                    true => vec![(name.clone(), put(name, format!("{name}x"), inner.clone()))],
                    false => within(name.clone(), inner, name, &|typo| {
                        put(name, name.clone(), typo)
                    }),
                });
            each.collect()
        }
        _ => Vec::new(),
    }
}

fn no_typo_passes(file: &str) {
    let mut spec: Table = fs::read_to_string(repository(&format!("specs/examples/team/{file}")))
        .unwrap()
        .parse()
        .unwrap();
    spec.insert(
        "include".into(),
        vec![repository("specs/examples/team/shared/account.toml")].into(),
    );
    let kinds = KINDS.map(|kind| (kind, spec.remove(kind)));
    let mut mistyped = Vec::new();
    for (kind, probes) in &kinds {
        for probe in probes.iter().flat_map(|it| it.as_array().unwrap()) {
            // Alone, a budget cannot spend another one.
            let mut probe = probe.clone();
            if let Some(Value::Table(send)) = probe.get_mut("send") {
                send.remove("spends");
            }
            for (place, typo) in typos(&probe, "") {
                let mut spec = spec.clone();
                spec.insert((*kind).into(), vec![typo].into());
                mistyped.push((
                    format!("{}: {place}", probe["name"].as_str().unwrap()),
                    spec.to_string(),
                ));
            }
        }
    }
    mistyped.retain(|(place, _)| !place.starts_with(HARMLESS));
    assert!(mistyped.len() > 30, "only {} typos", mistyped.len());
    for some in mistyped.chunks(8) {
        side_by_side(some, |(place, spec)| {
            let app = Server::practice(&["--max-upload", "10000", "--lock-window", "4s"]);
            let flags = [
                "--strict",
                "--var",
                "max_upload=10000",
                "--var",
                "lock_window=4s",
            ];
            let run = Project::with_spec(spec)
                .run(&[&["run", "spec.toml", "--url", &app.url()], &flags[..]].concat());
            assert!(
                matches!(run.code, Some(1 | 3)),
                "a typo in {place}\n{}",
                run.transcript
            );
        });
    }
}

#[test]
fn in_the_limits() {
    no_typo_passes("limits.toml");
}

#[test]
fn in_the_security_pass() {
    no_typo_passes("security.toml");
}
