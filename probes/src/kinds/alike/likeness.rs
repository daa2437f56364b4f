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

#[cfg(test)]
mod tests {
    use fencepost_evidence::Class;
    use fencepost_specs::Promise;
    use itertools::Itertools;

    use super::*;
    use crate::judge::tests::promise;

    fn answer(status: i32, location: &str, text: &str) -> Answer {
        let mut answer = Answer::new(Class::Succeeded, Some(status), text.to_owned());
        answer.headers.push(("location".into(), location.into()));
        answer
    }

    #[test]
    fn bodies_differ_wherever_ignore_does_not_excuse_it() {
        let spec = "[[alike]]\nname = 'a'\na.get = '/a'\nb.get = '/b'\ncontrol.get = '/c'\nignore = ['$.id']";
        let Promise::Alike(alike) = promise(spec) else {
            panic!("not an alike")
        };
        for (a, b, found) in [
            ("same", "same", ""),
            ("sent", "lost", "the body"),
            (r#"{"id": 1, "l": [1]}"#, r#"{"l": [1], "id": 2}"#, ""),
            (r#"{"id": 1}"#, r#"{"hint": 1}"#, "$.hint, $.id"),
            (
                r#"{"l": [1, {"k": 2}]}"#,
                r#"{"l": [1, {"k": 3}]}"#,
                "$.l[1].k",
            ),
            ("[1]", "[1, 1]", "$"),
        ] {
            let differences = differences(&answer(200, "", a), &answer(200, "", b), &alike.ignore);
            assert_eq!(differences.iter().join(", "), found);
        }
    }

    #[test]
    fn redirects_differ_by_their_path_and_the_names_in_their_query() {
        let of = |(a, a_to), (b, b_to)| {
            Vec::from_iter(differences(&answer(a, a_to, ""), &answer(b, b_to, ""), &[]))
        };
        assert_eq!(of((302, "/sent?to=a"), (302, "/sent?to=b")), []);
        assert_eq!(
            of((302, "/sent?to=a"), (302, "/sent?error=a")),
            [Difference::Redirect]
        );
        assert_eq!(of((201, "/1"), (202, "/2")), [Difference::Status]);
    }

    #[test]
    fn long_bodies_differ_by_what_was_not_kept_too() {
        let (a, mut b) = (answer(200, "", "start"), answer(200, "", "start"));
        b.hash = answer(200, "", "start and more").hash;
        assert_eq!(Vec::from_iter(differences(&a, &b, &[])), [Difference::Body]);
    }
}
