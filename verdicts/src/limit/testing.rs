//! Limits and their trials, each written as a line of text.

use fencepost_evidence::{Bound, Masker};
use fencepost_specs::{Limit, Promise, Scope, Unit, Value, Variant};
use rust_decimal::Decimal;

use super::{stored::StoredContent, *};
use crate::{
    AttemptOutcome, Criteria, Snapshot,
    testing::{attempt, items, promise, step},
};

/// A limit with `keys`, in characters unless they name a unit. `clamp`, `stored` and `unchanged` are short for
/// those keys.
pub(super) fn limit(keys: &str) -> Limit {
    let mut spec = "[[limit]]; name = 'l'; send.get = '/{{ value }}'".to_owned();
    let unit = (!keys.contains("unit")).then_some("unit = 'chars'");
    for key in keys.split("; ").chain(unit) {
        spec += "; ";
        spec += match key {
            "clamp" => "over = 'clamp'; stored.get = '/'",
            "stored" => "stored.get = '/'",
            "unchanged" => "unchanged.get = '/'",
            _ => key,
        };
    }
    let Promise::Limit(limit) = promise(&spec) else {
        panic!("not a limit")
    };
    Limit::clone(&limit)
}

/// The recipe `SIZE [FORM]`.
pub(super) fn recipe(text: &str) -> ValueRecipe {
    let (size, form) = text.split_once(' ').unwrap_or((text, ""));
    let form = match form {
        "" => ValueForm::Plain,
        "wide" => ValueForm::TwoByte,
        "astral" => ValueForm::Astral,
        "lines" => ValueForm::Newlines,
        "crlf" => ValueForm::Crlf,
        "chunked" => ValueForm::Framed(Variant::Chunked),
        "packed" => ValueForm::Framed(Variant::Packed),
        _ => panic!("no form is called {form}"),
    };
    ValueRecipe::new(size.parse().expect(text), form)
}

/// The trial of `recipe` that got `ANSWER [keeps KEPT] [changes]`. Unless that says otherwise, a value that is
/// accepted is kept whole and changes what `unchanged` reads, and any other does neither.
pub(super) fn trial(limit: &Limit, recipe: ValueRecipe, text: &str) -> Trial {
    let (text, changes) = text
        .strip_suffix(" changes")
        .map_or((text, false), |it| (it, true));
    let (answer, kept) = text.split_once(" keeps ").unwrap_or((text, "whole"));
    let value = match recipe.form.character(limit.unit).unwrap_or("a") {
        _ if !limit.unit.is_text() => Value::number(recipe.size),
        character => character
            .repeat(recipe.size.try_into().unwrap_or(0))
            .as_str()
            .into(),
    };
    let criteria = Criteria::render(&limit.answers, &Scope::default()).unwrap();
    let attempt = attempt(&criteria, Some(&value), answer);
    let mut trial = Trial::new(recipe, Some(value), attempt);
    let is_accepted = trial.outcome() == AttemptOutcome::Accepted;
    let snapshot = |state| Snapshot::of(&step(state), None, &Masker::default()).unwrap();
    let after = if changes || is_accepted {
        "200 b"
    } else {
        "200 a"
    };
    trial.snapshots = (limit.unchanged.as_ref()).map(|_| (snapshot("200 a"), snapshot(after)));
    trial.read_back = (is_accepted && limit.stored.is_some()).then(|| read_back(limit, kept));
    trial
}

/// `text` names a [`Kept`] or gives a size. A `list` before it says that items were counted.
fn read_back(limit: &Limit, text: &str) -> ReadBack {
    let (content, kept) = match text.strip_prefix("list ") {
        Some(kept) => (StoredContent::List(0), kept),
        None if limit.unit == Unit::Number => (StoredContent::Number(None), text),
        None => (StoredContent::Text(blake3::hash(&[])), text),
    };
    let kept = match kept {
        "whole" => Kept::Whole,
        "garbled" => Kept::Garbled,
        "changed" => Kept::Changed,
        "missing" => Kept::Missing,
        "earlier" => Kept::Earlier,
        "unknown" => Kept::Unknown,
        size => Kept::Resized(size.parse().expect(text)),
    };
    let detail = String::new();
    ReadBack {
        kept,
        content,
        detail,
    }
}

/// What a limit saw, whose good value is 5. Each item of `cell` is `[ROLE] RECIPE = ANSWER`, with a ` / ` before
/// the answer to each repeat. The roles are `far`, `unbounded`, `upto` for a rung, `search`, `good` and `last`.
pub(super) fn observe<'l>(limit: &'l Limit, cell: &str) -> (LimitObservations<'l>, Trials) {
    let good = trial(limit, recipe("5"), "200");
    let mut seen = LimitObservations::new(limit, good.clone());
    seen.last = Some(good.attempt.clone());
    let (mut trials, mut rungs) = (Trials::from([(good.recipe, good)]), Vec::new());
    for (name, answers) in items(cell).map(|it| it.split_once(" = ").unwrap()) {
        let (role, size) =
            name.split_at(name.find(|c: char| c.is_ascii_digit() || c == '-').unwrap());
        let recipe = recipe(size);
        let mut repeats = answers.split(" / ").map(|it| trial(limit, recipe, it));
        let first = repeats.next().unwrap();
        trials.insert(recipe, first.clone());
        let bound = if recipe.size < Decimal::from(5) {
            Bound::Min
        } else {
            Bound::Max
        };
        let name = if limit.max == Some(recipe.size) {
            "at"
        } else {
            size
        }
        .to_owned();
        let case = match role.trim() {
            "" => LimitCase::near(limit, name, bound, recipe),
            "far" => LimitCase::new(name, bound, recipe, Side::Far),
            "unbounded" => LimitCase::new(name, bound, recipe, Side::Unbounded),
            role => {
                match role {
                    "upto" => rungs.push(first),
                    "good" => seen.good.trial = first,
                    "last" => seen.last = Some(first.attempt),
                    _ => assert_eq!(role, "search"),
                }
                continue;
            }
        };
        seen.cases
            .push_mut(TriedCase::new(case, first))
            .repeats
            .extend(repeats);
    }
    let climb = seen.case_of_climb(rungs);
    seen.cases.extend(climb);
    (seen, trials)
}
