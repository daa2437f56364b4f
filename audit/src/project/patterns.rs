//! Sets of paths, as the runners' settings give them.

use globset::{GlobBuilder, GlobSet};
use regex::RegexSet;

/// Matches a path from the project's root, with forward slashes.
#[derive(Default)]
pub struct Patterns {
    globs: GlobSet,
    regexes: Option<RegexSet>,
}

impl Patterns {
    /// A glob that is not valid matches nothing.
    pub fn globs(globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self {
            globs: glob_set(globs),
            regexes: None,
        }
    }

    /// Adds regular expressions, which see the path with a slash before it.
    pub fn and_regexes(self, regexes: &[String]) -> Option<Self> {
        Some(Self {
            regexes: Some(RegexSet::new(regexes).ok()?),
            ..self
        })
    }

    pub fn matches(&self, path: &str) -> bool {
        self.globs.is_match(path)
            || self
                .regexes
                .as_ref()
                .is_some_and(|set| set.is_match(&format!("/{path}")))
    }
}

pub fn glob_set(globs: impl IntoIterator<Item = impl AsRef<str>>) -> GlobSet {
    let globs = globs.into_iter().filter_map(|glob| {
        let glob = with_braces(glob.as_ref().trim_start_matches("./"));
        GlobBuilder::new(&glob)
            .literal_separator(true)
            .empty_alternates(true)
            .build()
            .ok()
    });
    GlobSet::new(globs).unwrap_or_default()
}

/// JavaScript's runners write `?(a|b)` for `{a,b,}`. Repeats are taken as one, which is how they are used.
fn with_braces(mut glob: &str) -> String {
    let mut plain = String::new();
    while let Some((before, group, after)) = glob.split_once('(').and_then(|(before, rest)| {
        rest.split_once(')')
            .map(|(group, after)| (before, group, after))
    }) {
        let optional = if before.ends_with(['?', '*']) && !before.ends_with("**") {
            ","
        } else {
            ""
        };
        let before = before.strip_suffix(['?', '*', '+', '@']).unwrap_or(before);
        plain += &format!("{before}{{{}{optional}}}", group.replace('|', ","));
        glob = after;
    }
    plain + glob
}
