//! Follows calls into helpers, in any file and to any depth.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::facts::{
    AssertionFlaw, BodyAction, FunctionCall, Guess, Helper, HelperKind, PossibleFailure, Receiver,
    Strength,
};
use crate::graph::spread;
use crate::project::FileRole;
use crate::suite::{Index, Suite};

/// How many helpers of one name are looked at in one file.
const NAMESAKES: usize = 64;

pub struct Helpers<'a> {
    suite: &'a Suite<'a>,
    all: Vec<&'a Helper>,
    /// Where each file's helpers start in `all`.
    starts: Vec<usize>,
    in_file: FxHashMap<(usize, &'a str), Vec<usize>>,
    by_name: Index<&'a str>,
    strengths: Vec<Strength>,
}

/// What a call may run.
struct Callees {
    helpers: Vec<usize>,
    /// What it is worth apart from those.
    besides: Strength,
    /// The helpers merely have its name, so they can clear the test but not accuse it.
    are_guessed: bool,
}

impl Callees {
    fn none(besides: Strength) -> Self {
        Self {
            helpers: Vec::new(),
            besides,
            are_guessed: false,
        }
    }
}

impl<'a> Helpers<'a> {
    pub fn new(suite: &'a Suite<'a>) -> Self {
        let by_name = Index::new(suite.files, |file| {
            file.facts.helpers.iter().map(|helper| &*helper.name)
        });
        let mut this = Self {
            suite,
            all: Vec::new(),
            starts: Vec::new(),
            in_file: FxHashMap::default(),
            by_name,
            strengths: Vec::new(),
        };
        let mut owners = Vec::new();
        for (id, file) in suite.files.iter().enumerate() {
            this.starts.push(this.all.len());
            for helper in &file.facts.helpers {
                this.in_file
                    .entry((id, &helper.name))
                    .or_default()
                    .push(this.all.len());
                this.all.push(helper);
                owners.push(id);
            }
        }
        this.starts.push(this.all.len());

        let read = |(node, helper): (usize, &&'a Helper)| {
            let (mut strength, mut edges) = (Strength::Nothing, Vec::new());
            for effect in &helper.effects {
                let (callees, defect) = this.callees(owners[node], effect);
                strength = strength.max(weakened(callees.besides, defect));
                edges.extend(
                    callees
                        .helpers
                        .into_iter()
                        .map(|callee| (node, callee, (callees.are_guessed, defect))),
                );
            }
            (strength, edges)
        };
        let (mut strengths, edges): (Vec<_>, Vec<_>) =
            this.all.par_iter().enumerate().map(read).unzip();
        spread(
            &mut strengths,
            &edges.concat(),
            |strength, &(is_guessed, defect)| weakened(trusted(strength, is_guessed), defect),
        );
        Self { strengths, ..this }
    }

    /// How much an effect in the file `id` can notice.
    pub fn strength(&self, id: usize, effect: &'a PossibleFailure) -> Strength {
        let (callees, defect) = self.callees(id, effect);
        weakened(
            callees
                .helpers
                .iter()
                .map(|&helper| trusted(self.strengths[helper], callees.are_guessed))
                .fold(callees.besides, Ord::max),
            defect,
        )
    }

    fn callees(&self, id: usize, effect: &'a PossibleFailure) -> (Callees, Option<AssertionFlaw>) {
        let call = match &effect.action {
            BodyAction::Assertion(strength) => return (Callees::none(*strength), effect.defect),
            BodyAction::Call(call) => call,
        };
        let callees = self.resolve(id, call);
        let is_async = !callees.are_guessed
            && !callees.helpers.is_empty()
            && callees
                .helpers
                .iter()
                .all(|&it| self.all[it].kind == HelperKind::Async);
        (
            callees,
            effect
                .defect
                .or((is_async && call.is_abandoned).then_some(AssertionFlaw::Abandoned)),
        )
    }

    fn named(&self, files: &[usize], name: &'a str) -> Vec<usize> {
        let found = files
            .iter()
            .filter_map(|&file| self.in_file.get(&(file, name)));
        found
            .flat_map(|helpers| helpers.iter().copied().take(NAMESAKES))
            .collect()
    }

    fn resolve(&self, id: usize, call: &'a FunctionCall) -> Callees {
        let (suite, file) = (self.suite, &self.suite.files[id]);
        let only = |helpers: Vec<usize>| {
            let has_body = helpers
                .iter()
                .any(|&it| self.all[it].kind != HelperKind::Abstract);
            has_body.then_some(Callees {
                helpers,
                ..Callees::none(Strength::Nothing)
            })
        };
        let is_apps = || {
            !suite
                .app_functions
                .near(suite.files, id, &call.name)
                .is_empty()
        };
        let guess = || match call.guess {
            Guess::Nothing => Strength::Nothing,
            Guess::Maybe if is_apps() => Strength::Nothing,
            // The app under test may be a library of assertions.
            Guess::Assertion(strength) if !is_apps() => strength,
            Guess::Maybe | Guess::Assertion(_) => Strength::Content,
        };
        if call.receiver == Receiver::Own
            && let Some(own) = only(self.named(&[id], &call.name))
        {
            return own;
        }

        let local = match &call.receiver {
            Receiver::Own => &call.name,
            Receiver::Named(name) => name,
            Receiver::Computed => "",
        };
        let import = file
            .facts
            .imports
            .iter()
            .find(|import| !local.is_empty() && import.local == local);
        let mut name = &*call.name;
        let mut modules = Vec::new();
        if let Some(import) = import {
            modules = suite.resolve(id, import);
            if call.receiver == Receiver::Own && !import.item.is_empty() {
                name = &import.item;
            }
            if let Some(imported) = only(self.named(&modules, name)) {
                return imported;
            }
            let is_library = suite.is_plain_library(id, import);
            let is_app = |&module: &usize| {
                suite.files[module].source.role == FileRole::App
                    && self.starts[module] == self.starts[module + 1]
            };
            if is_library || !modules.is_empty() && modules.iter().all(is_app) {
                return Callees::none(guess());
            }
        }

        let mut helpers = self.named(self.by_name.near(suite.files, id, name), name);
        helpers.retain(|&it| {
            self.all[it].kind != HelperKind::Test || name.to_lowercase().starts_with("test")
        });
        // A library may have a method of the same name, if that is one common word.
        let is_distinct = name.chars().skip(1).any(|c| c == '_' || c.is_uppercase());
        if let Some(found) = only(helpers.clone()).filter(|_| is_distinct) {
            return found;
        }
        if helpers.is_empty() && call.receiver == Receiver::Own && !call.is_qualifier {
            // A default export has no name, so it may be any function of its module.
            helpers.extend(modules.iter().flat_map(|&module| {
                (self.starts[module]..self.starts[module + 1]).take(NAMESAKES)
            }));
        }
        let is_unread = modules
            .iter()
            .any(|&module| suite.files[module].problem.is_some());
        Callees {
            helpers,
            besides: if is_unread {
                Strength::Content
            } else {
                guess()
            },
            are_guessed: call.receiver != Receiver::Own,
        }
    }
}

fn trusted(strength: Strength, is_guessed: bool) -> Strength {
    if is_guessed && strength < Strength::Content {
        Strength::Nothing
    } else {
        strength
    }
}

fn weakened(strength: Strength, defect: Option<AssertionFlaw>) -> Strength {
    match defect {
        Some(defect) if strength > Strength::Nothing => Strength::Defective(defect),
        _ => strength,
    }
}
