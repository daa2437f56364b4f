//! The rules for one test.

use itertools::Itertools;

use super::files::Files;
use super::helpers::Helpers;
use super::wording;
use crate::facts::{
    AssertionFlaw, BodyAction, PossibleFailure, Strength, TestFunction, Uncollected,
};
use crate::language::Visibility;
use crate::project::FileRole;
use crate::report::{Finding, Standing};
use crate::suite::Suite;
use crate::words::words;

/// What the rules know around the tests of one file.
pub struct TestRules<'a> {
    pub suite: &'a Suite<'a>,
    pub files: &'a Files<'a>,
    pub helpers: &'a Helpers<'a>,
    pub id: usize,
}

impl<'a> TestRules<'a> {
    /// Some things only look like tests: a helper that is called, or a method of a fake.
    pub fn is_test(&self, test: &'a TestFunction) -> bool {
        let file = &self.suite.files[self.id];
        match &test.uncollected {
            Some(Uncollected::Unmarked) => {
                let is_among_tests =
                    file.role() == FileRole::Test || file.visibility() == Visibility::Inline;
                let is_hook = words!("setup set before after tear teardown init")
                    .has_first_word_of(&test.title);
                is_among_tests
                    && !is_hook
                    && !self.is_used(&test.title)
                    && self.best(&test.effects) > Strength::Nothing
            }
            Some(Uncollected::InClass(class)) => self.is_inherited(class) || !self.is_used(class),
            _ => true,
        }
    }

    /// Whether the runner loads the file, or runs the tests of its classes in their subclasses.
    pub fn is_loaded(&self) -> bool {
        let names = &self.suite.files[self.id].facts.top_level;
        self.files.is_loaded(self.id) || names.iter().any(|name| self.is_inherited(name))
    }

    pub fn judge(&self, test: &'a TestFunction, is_loaded: bool) -> (Standing, Vec<Finding>) {
        let uncollected = test.uncollected.as_ref().filter(|why| match why {
            Uncollected::InClass(class) => !self.is_inherited(class),
            Uncollected::InFunction(name) => !self.is_used(name) && !self.files.is_used(self.id),
            _ => true,
        });
        if uncollected.is_some() || !is_loaded {
            let runner = &self.suite.project(self.id).runner;
            return (
                Standing::NeverRuns,
                vec![wording::not_collected(test.line, uncollected, runner)],
            );
        }
        let skipped = test
            .skip
            .as_ref()
            .map(|skip| wording::skipped(test.line, skip));
        let (standing, fault) = match &test.skip {
            Some(skip) if skip.condition.is_none() => (Standing::Skipped, None),
            _ => self.assertions(test),
        };
        (standing, skipped.into_iter().chain(fault).collect())
    }

    fn assertions(&self, test: &'a TestFunction) -> (Standing, Option<Finding>) {
        let rated = test
            .effects
            .iter()
            .map(|effect| (self.helpers.strength(self.id, effect), effect))
            .collect_vec();
        let mut defects = rated
            .iter()
            .filter_map(|&(strength, effect)| match strength {
                Strength::Defective(defect) => Some((defect, effect)),
                _ => None,
            });
        let cannot_fail = |(defect, effect): (AssertionFlaw, &PossibleFailure)| {
            wording::cannot_fail(effect.line, defect)
        };
        let best = rated.iter().rev().max_by_key(|(strength, _)| strength);
        let finding = match best {
            Some((Strength::Content, _)) => {
                return (Standing::CanFail, defects.find(is_slip).map(cannot_fail));
            }
            Some(&(weak, effect)) if weak > Strength::Nothing => defects
                .next()
                .map_or_else(|| wording::weak(effect.line, weak), cannot_fail),
            _ if self.best(&test.surroundings) == Strength::Content => {
                return (Standing::CanFail, None);
            }
            _ => wording::no_assertion(test.line),
        };
        (Standing::Hollow, Some(finding))
    }

    fn best(&self, effects: &'a [PossibleFailure]) -> Strength {
        let strengths = effects
            .iter()
            .map(|effect| self.helpers.strength(self.id, effect));
        strengths.max().unwrap_or(Strength::Nothing)
    }

    fn is_used(&self, name: &'a str) -> bool {
        let files = self.suite.files;
        let mut users = [&self.suite.used, &self.suite.quoted]
            .into_iter()
            .flat_map(|index| index.near(files, self.id, name));
        users.any(|&user| {
            files[user].source.project == files[self.id].source.project
                || self.files.is_used(self.id)
        })
    }

    fn is_inherited(&self, class: &'a str) -> bool {
        !self
            .suite
            .bases
            .near(self.suite.files, self.id, class)
            .is_empty()
    }
}

/// Beside a sound assertion, a swallowed one may be a retry. These defects have no such reading.
fn is_slip((defect, effect): &(AssertionFlaw, &PossibleFailure)) -> bool {
    matches!(
        defect,
        AssertionFlaw::Tuple
            | AssertionFlaw::NoMatcher
            | AssertionFlaw::NotAwaited
            | AssertionFlaw::AfterReturn
    ) && matches!(effect.action, BodyAction::Assertion(_))
}
