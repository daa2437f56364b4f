//! An audit as SARIF 2.1.0, for code scanning.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::report::{Audit, Finding, Rule};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

impl Audit {
    /// The SARIF log. Its paths start at the audited folder.
    pub fn sarif(&self) -> Value {
        let rules = Rule::ALL
            .map(|(_, id, finds)| json!({ "id": id, "shortDescription": { "text": finds } }));
        let unread = self.unread.iter().map(|unread| {
            json!({
                "level": "warning",
                "message": message(&format!("Not judged, because {}.", unread.reason)),
                "locations": [location(&unread.file, 1)],
            })
        });
        let driver = json!({ "name": "fencepost audit", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": driver },
                "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": unread.collect_vec() }],
                "results": self.findings.iter().map(result).collect_vec(),
            }],
        })
    }
}

fn result(finding: &Finding) -> Value {
    let subject = finding.test.as_ref().unwrap_or(&finding.file);
    json!({
        "ruleId": finding.rule,
        "ruleIndex": finding.rule as usize,
        "level": if finding.is_explained_skip() { "note" } else { "error" },
        "message": message(format!("{subject}: {}. {}", finding.explanation(), finding.advice).trim_end()),
        "locations": [location(&finding.file, finding.line)],
    })
}

/// Square brackets would make a link of a test's title.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]") })
}

fn location(file: &str, line: u32) -> Value {
    let uri = utf8_percent_encode(file, ESCAPED).to_string();
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line } } })
}
