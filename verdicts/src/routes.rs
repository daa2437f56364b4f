//! Compares the routes of two requests.

use fencepost_evidence::Route;
use fencepost_specs::{Names, Scope};

/// The texts that the run or the app made: the prefix and what was captured. Nobody typed them, so they
/// hold no typo.
#[derive(Clone, Debug, Default)]
pub struct Issued {
    prefix: Option<String>,
    words: Names,
}

impl Issued {
    /// The prefix in `scope`, and the values that it has for the names in `captured`.
    pub fn of(scope: &Scope, captured: &Names) -> Self {
        const LONGEST: usize = 2048;
        let text = |name: &str| {
            Some(String::from_utf8_lossy(&scope.get(name)?.to_text().head(LONGEST)).into_owned())
        };
        let values: Vec<_> = captured.iter().filter_map(|name| text(name)).collect();
        // A captured link is as good as a captured id.
        let words = values
            .iter()
            .flat_map(|value| value.split(['/', '?']).chain([value.as_str()]));
        Self {
            prefix: text("prefix"),
            words: words.map(str::to_owned).collect(),
        }
    }

    fn has(&self, word: &str) -> bool {
        self.words.contains(word)
            || self
                .prefix
                .as_ref()
                .is_some_and(|prefix| word.contains(prefix))
    }

    /// The words of `route` that someone typed, and that `other` does not have in the same place.
    pub(crate) fn typed_only_in(&self, route: &Route, other: &Route) -> Vec<String> {
        let theirs = other.words();
        let ours = route.words().into_iter().enumerate();
        let own = ours.filter(|(place, word)| theirs.get(*place) != Some(word) && !self.has(word));
        own.map(|(_, word)| word).collect()
    }

    /// Whether the two differ only in whom or what they are about: an id, or a name that was issued.
    pub(crate) fn is_same_route(&self, route: Option<&Route>, other: Option<&Route>) -> bool {
        let Some((route, other)) = route.zip(other) else {
            return route == other;
        };
        let mut pairs = route.words().into_iter().zip(other.words());
        let is_subject =
            |word: &str| self.has(word) || word.ends_with(|c: char| c.is_ascii_digit());
        // The method and the origin, or the program, are never a subject.
        let fixed = if route.url().is_some() { 2 } else { 1 };
        route.words().len() == other.words().len()
            && pairs
                .by_ref()
                .take(fixed)
                .all(|(ours, theirs)| ours == theirs)
            && pairs
                .all(|(ours, theirs)| ours == theirs || is_subject(&ours) || is_subject(&theirs))
    }
}

#[cfg(test)]
mod tests;
