//! The rules. They see [`crate::facts`] alone, and so hold for every language.

mod dependencies;
mod files;
mod helpers;
mod verdict;
mod wording;

use itertools::Itertools;
use rayon::prelude::*;

use crate::facts::{Tag, TestFunction};
use crate::report::{Finding, Rule, Standing, TestRecord};
use crate::suite::Suite;
use files::{Files, NoTests};
use helpers::Helpers;
use verdict::TestRules;

/// What the rules say of one file.
#[derive(Default)]
pub struct JudgedFile {
    path: String,
    pub tests: Vec<TestRecord>,
    pub findings: Vec<Finding>,
    /// How many findings a comment took out.
    pub allowed: usize,
}

/// Judges each file that was asked for and could be read.
pub fn judge<'a>(suite: &'a Suite<'a>) -> Vec<JudgedFile> {
    let (files, helpers) = (&Files::new(suite), &Helpers::new(suite));
    let judged =
        suite.files.par_iter().enumerate().filter(|(id, file)| {
            file.problem.is_none() && !files.is_data(*id) && !files.is_apps(*id)
        });
    judged
        .filter_map(|(id, file)| {
            Some(JudgedFile::new(
                file.source.shown.clone()?,
                &TestRules {
                    suite,
                    files,
                    helpers,
                    id,
                },
            ))
        })
        .collect()
}

impl JudgedFile {
    fn new(path: String, rules: &TestRules) -> Self {
        let mut judged = Self {
            path,
            ..Self::default()
        };
        let facts = &rules.suite.files[rules.id].facts;
        let tests = facts
            .tests
            .iter()
            .filter(|test| rules.is_test(test))
            .collect_vec();
        let is_loaded = rules.is_loaded();
        for test in &tests {
            judged.add_test(test, rules.judge(test, is_loaded));
        }
        for focus in &facts.focused {
            // A measurement turns the other tests off as much as any.
            let tags = focus
                .tags
                .iter()
                .chain(&facts.tags)
                .filter(|tag| **tag != Tag::Measurement);
            judged.report(
                wording::focused(focus.line),
                Some(&focus.title),
                &tags.copied().collect_vec(),
            );
        }
        judged.whole_file(rules, &tests);
        judged.findings.sort_by_key(|finding| finding.line);
        judged
    }

    fn add_test(&mut self, test: &TestFunction, (standing, findings): (Standing, Vec<Finding>)) {
        let mut has_fault = false;
        for finding in findings {
            has_fault |= (finding.rule != Rule::Skipped)
                & self.report(finding, Some(&test.title), &test.tags);
        }
        self.tests.push(TestRecord {
            file: self.path.clone(),
            title: test.title.clone(),
            display_name: test.display_name.clone(),
            groups: test.groups.clone(),
            standing: match standing {
                _ if test.tags.contains(&Tag::Measurement) => Standing::Measurement,
                Standing::Hollow if !has_fault => Standing::CanFail,
                other => other,
            },
        });
    }

    fn whole_file(&mut self, rules: &TestRules, tests: &[&TestFunction]) {
        let facts = &rules.suite.files[rules.id].facts;
        let runs =
            |test: &TestRecord| matches!(test.standing, Standing::CanFail | Standing::Hollow);
        if !tests.iter().any(|test| test.is_marked()) {
            let line = facts.main.unwrap_or(1);
            let finding = match rules.files.without_tests(rules.id) {
                Some(NoTests::NoTests) => wording::no_tests(line),
                Some(NoTests::StrayProgram) => {
                    wording::stray_program(line, &rules.suite.project(rules.id).runner)
                }
                None => return,
            };
            self.report(finding, None, &facts.tags);
        } else if self.tests.iter().any(runs) && rules.files.misses_app(rules.id) {
            let allowance = Tag::Allow(Rule::NoAppCode);
            let by_all = tests
                .iter()
                .all(|test| test.tags.contains(&allowance))
                .then_some(allowance);
            if self.report(
                wording::no_app_code(),
                None,
                &facts.tags.iter().copied().chain(by_all).collect_vec(),
            ) {
                self.tests
                    .iter_mut()
                    .filter(|test| runs(test))
                    .for_each(|test| test.standing = Standing::Hollow);
            }
        }
    }

    /// Adds a finding unless a tag takes it out, and tells whether it stands.
    fn report(&mut self, finding: Finding, test: Option<&String>, tags: &[Tag]) -> bool {
        let is_allowed = tags.contains(&Tag::Allow(finding.rule));
        let stands = !is_allowed && !tags.contains(&Tag::Measurement);
        self.allowed += usize::from(is_allowed);
        if stands {
            self.findings.push(Finding {
                file: self.path.clone(),
                test: test.cloned(),
                ..finding
            });
        }
        stands
    }
}
