//! Finds the test in the source that a result belongs to.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::case::{CaseOutcome, RecordedResult};
use crate::report::{Standing, TestRecord};

/// How many tests of one title are weighed for one result.
const NAMESAKES: usize = 256;
/// Stands in for the word of a file.
const ANY_FILE: &str = "";

pub struct ResultMatcher<'a> {
    tests: &'a [TestRecord],
    /// By title, and by the first word of their file's name.
    by_title: FxHashMap<(&'a str, &'a str), Vec<usize>>,
    /// The tests whose titles are filled in as they run, by that word.
    templates: FxHashMap<&'a str, Vec<usize>>,
    pub is_matched: Vec<bool>,
}

impl<'a> ResultMatcher<'a> {
    pub fn new(tests: &'a [TestRecord]) -> Self {
        let mut matcher = Self {
            tests,
            by_title: FxHashMap::default(),
            templates: FxHashMap::default(),
            is_matched: vec![false; tests.len()],
        };
        for (id, test) in tests.iter().enumerate() {
            for word in [file_word(&test.file), ANY_FILE] {
                for title in [Some(&test.title), test.display_name.as_ref()]
                    .into_iter()
                    .flatten()
                {
                    matcher.by_title.entry((title, word)).or_default().push(id);
                }
                if test.title.contains(['$', '%']) {
                    matcher.templates.entry(word).or_default().push(id);
                }
            }
        }
        matcher
    }

    pub fn find(&mut self, case: &RecordedResult) -> Option<&'a TestRecord> {
        let place = format!("{} {}", case.context, case.name);
        let words: FxHashSet<_> = words(&place).collect();
        let files = words.iter().copied().collect_vec();
        // A test in a file that the runner names goes before one from anywhere.
        let candidates = (self.with_title(&case.name, &files))
            .or_else(|| self.with_title(&case.name, &[ANY_FILE]))
            .or_else(|| self.with_template(&case.name, &files))
            .or_else(|| self.with_template(&case.name, &[ANY_FILE]))?;

        let is_named = |group: &&String| {
            words.contains(group.as_str()) || group.contains(' ') && place.contains(*group)
        };
        let best = candidates.into_iter().max_by_key(|&id| {
            let test = &self.tests[id];
            let groups = test.groups.iter().filter(is_named).count();
            let folders = self::words(&test.file)
                .filter(|word| words.contains(word))
                .count();
            let agrees =
                (test.standing == Standing::Skipped) == (case.outcome == CaseOutcome::Skipped);
            let runs = test.standing != Standing::NeverRuns;
            (
                runs,
                groups == test.groups.len(),
                groups,
                folders,
                agrees,
                !self.is_matched[id],
                Reverse(id),
            )
        })?;
        self.is_matched[best] = true;
        Some(&self.tests[best])
    }

    fn with_title(&self, name: &str, files: &[&str]) -> Option<Vec<usize>> {
        titles(name).find_map(|title| {
            let found = files
                .iter()
                .filter_map(|&file| self.by_title.get(&(title, file)));
            // The end of a name is a title only if its group stands before it.
            let before = name
                .strip_suffix(title)
                .filter(|before| before.ends_with(' '));
            let follows_group = |&id: &usize| {
                let is_group =
                    |group: &String| before.is_some_and(|before| fit(group, before).is_some());
                before.is_none()
                    || self.tests[id]
                        .groups
                        .last()
                        .map_or(files != [ANY_FILE], is_group)
            };
            let found = found
                .flat_map(|ids| ids.iter().copied().take(NAMESAKES))
                .filter(follows_group)
                .collect_vec();
            (!found.is_empty()).then_some(found)
        })
    }

    fn with_template(&self, name: &str, files: &[&str]) -> Option<Vec<usize>> {
        let found = files
            .iter()
            .filter_map(|file| self.templates.get(file))
            .flat_map(|ids| ids.iter().take(NAMESAKES));
        let fitting = found.filter_map(|&id| Some((id, fit(&self.tests[id].title, name)?)));
        // A title that is all computed fits any name, so its file must be known.
        let best = fitting
            .filter(|&(_, length)| length > 0 || files != [ANY_FILE])
            .max_set_by_key(|&(_, length)| length);
        (!best.is_empty()).then(|| best.into_iter().map(|(id, _)| id).collect())
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

fn file_word(path: &str) -> &str {
    words(path.rsplit('/').next().unwrap_or(path))
        .next()
        .unwrap_or(path)
}

/// What may be the title in a reported name, the likeliest first. Runners put groups before it, and parameters after.
fn titles(name: &str) -> impl Iterator<Item = &str> {
    let bare = name
        .split(['[', '(', '{', '/'])
        .next()
        .unwrap_or(name)
        .trim_end();
    let after_groups = name
        .match_indices(' ')
        .take(64)
        .map(|(at, _)| &name[at + 1..]);
    let without_variant = name.rsplit_once(" (").into_iter().flat_map(|(name, _)| {
        name.match_indices(' ')
            .take(64)
            .map(|(at, _)| &name[at + 1..])
    });
    [name, bare]
        .into_iter()
        .chain(bare.rsplit("::").take(3))
        .chain(after_groups)
        .chain(without_variant)
}

/// How much of `name` the fixed parts of a title such as `adds %i and ${b}` account for, if all are in it.
fn fit(template: &str, mut name: &str) -> Option<usize> {
    let mut parts = template.split(['$', '%']);
    let first = parts.next();
    let after_holes = parts.map(|part| match part.strip_prefix('{') {
        Some(inner) => inner.split_once('}').map_or("", |(_, rest)| rest),
        None => part.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '#'),
    });
    first
        .into_iter()
        .chain(after_holes)
        .try_fold(0, |length, part| {
            name = name.split_once(part)?.1;
            Some(length + part.len())
        })
}
