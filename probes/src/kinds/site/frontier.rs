//! Chooses the next page to visit.

use std::collections::{HashMap, HashSet};

use url::Url;

/// The pages that have been found.
#[derive(Default)]
pub(super) struct Frontier {
    found: HashSet<Url>,
    /// Those that wait for a visit, in the order in which they were found, each with its shape.
    waiting: Vec<(Url, String)>,
    visits_by_shape: HashMap<String, usize>,
}

impl Frontier {
    pub fn add(&mut self, page: &Url) {
        if self.found.insert(page.clone()) {
            self.waiting.push((page.clone(), shape_of(page)));
        }
    }

    pub fn found(&self) -> usize {
        self.found.len()
    }

    /// The earliest page of the sort that has had the fewest visits, so that a calendar cannot take them all.
    pub fn next(&mut self) -> Option<Url> {
        let visits = |shape| self.visits_by_shape.get(shape).copied().unwrap_or_default();
        let (index, _) = self
            .waiting
            .iter()
            .enumerate()
            .min_by_key(|(_, (_, shape))| visits(shape))?;
        let (page, shape) = self.waiting.remove(index);
        *self.visits_by_shape.entry(shape).or_default() += 1;
        Some(page)
    }
}

/// What pages that differ only in numbers or in their query have in common.
fn shape_of(page: &Url) -> String {
    page.path().replace(|c: char| c.is_ascii_digit(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_calendar_waits_for_pages_that_are_found_later() {
        let mut frontier = Frontier::default();
        for path in [
            "/day/1",
            "/day/2",
            "/day/2?print",
            "/day/1",
            "/about",
            "/help",
        ] {
            frontier.add(&Url::parse(&format!("http://127.0.0.1{path}")).unwrap());
        }
        let order: Vec<_> = std::iter::from_fn(|| frontier.next())
            .map(|it| it.path().to_owned())
            .collect();
        assert_eq!(order, ["/day/1", "/about", "/help", "/day/2", "/day/2"]);
    }
}
