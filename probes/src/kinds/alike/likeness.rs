//! Finds where two answers differ.

use std::collections::BTreeSet;

use fencepost_evidence::Answer;
use fencepost_specs::Path;
use serde_json::Value as Json;

/// A place where two answers differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    Status,
    /// Where a redirect leads.
    Redirect,

    /// Bodies that are not both JSON.
    Body,
    /// A JSONPath.
    At(String),
}

pub(super) fn differences(a: &Answer, b: &Answer, ignore: &[Path]) -> BTreeSet<Difference> {
    let mut found = BTreeSet::new();
    if (a.status, a.class) != (b.status, b.class) {
        found.insert(Difference::Status);
    }
    if destination(a) != destination(b) {
        found.insert(Difference::Redirect);
    }
    match (a.json(), b.json()) {
        (Ok(ours), Ok(theirs)) => {
            let matches = ignore
                .iter()
                .flat_map(|path| [ours, theirs].map(|json| path.query.query(json).all()))
                .flatten();
            let ignored = matches.map(std::ptr::from_ref).collect();
            compare(Some(ours), Some(theirs), "$", &ignored, &mut found);
        }
        _ if a.hash != b.hash || a.text != b.text => drop(found.insert(Difference::Body)),
        _ => {}
    }
    found
}

/// A redirect's path and the names in its query. The values there often echo the request.
fn destination(answer: &Answer) -> Option<Vec<String>> {
    let location = answer
        .header("location")
        .filter(|_| matches!(answer.status, Some(300..400)))?;
    Some(
        location
            .split(['?', '&'])
            .filter_map(|part| part.split('=').next())
            .map(str::to_owned)
            .collect(),
    )
}

/// `ignored` holds the addresses of the values that do not count.
fn compare(
    a: Option<&Json>,
    b: Option<&Json>,
    path: &str,
    ignored: &BTreeSet<*const Json>,
    found: &mut BTreeSet<Difference>,
) {
    // An ignored value may differ. That only one answer has it still tells them apart.
    match a.zip(b) {
        Some((a, b))
            if [a, b]
                .into_iter()
                .any(|json| ignored.contains(&std::ptr::from_ref(json))) => {}
        Some((Json::Object(a), Json::Object(b))) => {
            for key in a.keys().chain(b.keys().filter(|key| !a.contains_key(*key))) {
                compare(
                    a.get(key),
                    b.get(key),
                    &format!("{path}.{key}"),
                    ignored,
                    found,
                );
            }
        }
        Some((Json::Array(a), Json::Array(b))) if a.len() == b.len() => {
            for (index, (a, b)) in a.iter().zip(b).enumerate() {
                compare(
                    Some(a),
                    Some(b),
                    &format!("{path}[{index}]"),
                    ignored,
                    found,
                );
            }
        }
        _ if a != b => drop(found.insert(Difference::At(path.to_owned()))),
        _ => {}
    }
}

impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Status => "the status",
            Self::Redirect => "where they redirect to",
            Self::Body => "the body",
            Self::At(path) => path,
        })
    }
}
