//! A tester's `report.json`, read as plain JSON so that a renamed field breaks a test.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// One tester's report.
pub struct Report {
    pub json: Value,
    /// The run's evidence folder.
    pub folder: PathBuf,
    transcript: String,
}

impl Report {
    pub(super) fn load(file: &Path, transcript: &str) -> Self {
        let json = serde_json::from_slice(&fs::read(file).unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}\n{transcript}", file.display()));
        Self {
            json,
            folder: file.parent().unwrap().into(),
            transcript: transcript.into(),
        }
    }

    /// A field that must be a list, such as `bugs` or `left_behind`.
    #[track_caller]
    pub fn list(&self, field: &str) -> &[Value] {
        (self.json[field].as_array())
            .unwrap_or_else(|| panic!("{field} is not a list in {:#}", self.json))
    }

    /// Asserts the length of a list.
    #[track_caller]
    pub fn has(&self, count: usize, field: &str) -> &Self {
        let (found, shown) = (self.list(field).len(), &self.json[field]);
        assert_eq!(found, count, "{field}: {shown:#}\n{}", self.transcript);
        self
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (self.list("tested").iter()).map(|json| Entry { json, report: self })
    }

    /// A file in the evidence folder.
    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap_or_else(|e| panic!("{name}: {e}"))
    }
}

/// One element of `tested`. The assertions chain.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub json: &'a Value,
    report: &'a Report,
}

impl<'a> Entry<'a> {
    pub fn what(self) -> &'a str {
        self.json["what"].as_str().unwrap()
    }

    pub fn result(self) -> &'a str {
        self.json["result"].as_str().unwrap()
    }

    /// Asserts a pass, and that its control said no.
    #[track_caller]
    pub fn passes(self) -> Self {
        self.require(self.result() == "pass", "pass").require(
            self.json["control"]["said_no"] == true,
            "have a control that said no",
        )
    }

    /// Asserts a fail, and that the tester filed a bug.
    #[track_caller]
    pub fn fails(self) -> Self {
        self.require(self.result() == "fail", "fail")
            .require(!self.report.list("bugs").is_empty(), "come with a bug")
    }

    /// Asserts `not tested`, and that a reason is given.
    #[track_caller]
    pub fn is_not_tested(self) -> Self {
        let explained = self.json["note"].as_str().is_some_and(|n| !n.is_empty());
        self.require(self.result() == "not tested", "be not tested")
            .require(explained, "give a reason")
    }

    #[track_caller]
    pub fn has_edge(self, edge: impl Into<f64>) -> Self {
        let edge = edge.into();
        let found = self.json["edge"].as_f64() == Some(edge);
        self.require(found, &format!("have its edge at {edge}"))
    }

    #[track_caller]
    pub fn has_no_edge(self) -> Self {
        self.require(self.json["edge"].is_null(), "have no edge")
    }

    /// Asserts that the note holds `phrase`.
    #[track_caller]
    pub fn says(self, phrase: &str) -> Self {
        let note = self.json["note"].as_str().unwrap_or_default();
        self.require(note.contains(phrase), &format!("say {phrase:?}"))
    }

    /// The cases of that name: one for each bound, or several for `far`.
    pub fn cases(self, name: &str) -> Vec<&'a Value> {
        let cases = self.json["cases"].as_array().into_iter().flatten();
        cases.filter(|case| case["case"] == name).collect()
    }

    pub fn failed_cases(self) -> usize {
        let cases = self.json["cases"].as_array().into_iter().flatten();
        cases.filter(|case| case["result"] == "fail").count()
    }

    /// Asserts that there is a case of that name, and that every such case has `result`.
    #[track_caller]
    pub fn has_case(self, name: &str, result: &str) -> Self {
        let cases = self.cases(name);
        let held = !cases.is_empty() && cases.iter().all(|case| case["result"] == result);
        self.require(held, &format!("have the case {name:?} as {result:?}"))
    }

    /// Asserts that the claim `id` has `result`.
    #[track_caller]
    pub fn has_claim(self, id: &str, result: &str) -> Self {
        let mut claims = self.json["claims"].as_array().into_iter().flatten();
        let held = claims.any(|claim| claim["id"] == id && claim["result"] == result);
        self.require(held, &format!("have the claim {id:?} as {result:?}"))
    }

    /// Asserts anything else, showing the entry and the run's output if it does not hold.
    #[track_caller]
    pub fn require(self, held: bool, should: &str) -> Self {
        let (what, transcript) = (self.what(), &self.report.transcript);
        assert!(
            held,
            "{what:?} should {should}\n{}\n{transcript}",
            self.json
        );
        self
    }
}
