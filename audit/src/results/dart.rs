//! The JSON lines of `dart test --reporter json` and `flutter test --machine`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::case::{CaseOutcome, RecordedResult};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum DartEvent {
    Start {},
    Suite {
        suite: DartSuite,
    },
    TestStart {
        test: DartTest,
    },
    TestDone {
        #[serde(rename = "testID")]
        id: u64,
        result: String,
        #[serde(default)]
        hidden: bool,
        #[serde(default)]
        skipped: bool,
    },
    Error {
        #[serde(rename = "testID")]
        id: u64,
    },
}

#[derive(Deserialize)]
struct DartSuite {
    id: u64,
    path: Option<String>,
}

#[derive(Deserialize)]
struct DartTest {
    id: u64,
    name: String,
    #[serde(rename = "suiteID")]
    suite: Option<u64>,
}

/// Nothing if no line is an event. Flutter prints other lines among them, and the protocol may gain events.
pub fn cases(text: &str) -> Option<Vec<RecordedResult>> {
    let mut events = text
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .peekable();
    events.peek()?;
    // Ids start again with each run in the file.
    let mut run = 0;
    let (mut paths, mut tests) = (BTreeMap::new(), BTreeMap::new());
    for event in events {
        match event {
            DartEvent::Start {} => run += 1,
            DartEvent::Suite { suite } => paths.extend(suite.path.map(|path| (suite.id, path))),
            DartEvent::TestStart { test } => {
                let context = test
                    .suite
                    .and_then(|id| paths.get(&id))
                    .cloned()
                    .unwrap_or_default();
                // A test that never ends has not passed.
                tests.insert(
                    (run, test.id),
                    (test.name, context, Some(CaseOutcome::Failed)),
                );
            }
            DartEvent::TestDone {
                id,
                result,
                hidden,
                skipped,
            } => {
                let outcome = match &*result {
                    "success" if hidden => None,
                    "success" if skipped => Some(CaseOutcome::Skipped),
                    "success" => Some(CaseOutcome::Passed),
                    _ => Some(CaseOutcome::Failed),
                };
                tests.entry((run, id)).and_modify(|test| test.2 = outcome);
            }
            // It may come after the test is done, and fails it even then.
            DartEvent::Error { id } => {
                tests
                    .entry((run, id))
                    .and_modify(|test| test.2 = Some(CaseOutcome::Failed));
            }
        }
    }
    Some(
        tests
            .into_values()
            .filter_map(|(name, context, outcome)| {
                Some(RecordedResult {
                    name,
                    context,
                    outcome: outcome?,
                })
            })
            .collect(),
    )
}
