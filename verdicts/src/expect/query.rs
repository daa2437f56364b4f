//! Runs a JSONPath on a reply, unless that would take far more time or memory than the reply did.

use std::borrow::Cow;

use fencepost_evidence::{Answer, NotJson};
use fencepost_specs::Path;
use serde_json::Value as Json;

/// How many values a query may visit. Each `..` visits a value once for every level above it.
const MOST_VISITS: u64 = 50_000_000;
/// About what a value takes in memory, besides its text.
const VALUE_BYTES: u64 = 100;
/// By how much the copies of the matches may outgrow the reply. One match can lie inside another.
const MOST_EXTRA_BYTES: u64 = 64 << 20;

/// What `path` finds: its value, or the list of matches of a path that can have several.
pub fn pick<'a>(answer: &'a Answer, path: &Path) -> Result<Option<Cow<'a, Json>>, NotJson> {
    let found = matches(answer.json()?, path)?;
    Ok(match found[..] {
        [] => None,
        [only] if path.is_singular() => Some(Cow::Borrowed(only)),
        _ => Some(Cow::Owned(found.into_iter().cloned().collect())),
    })
}

/// The matches of `path` in `json`, which are few and small enough to be copied.
pub fn matches<'a>(json: &'a Json, path: &Path) -> Result<Vec<&'a Json>, NotJson> {
    let descents = path.descents();
    if descents == 0 {
        return Ok(path.query.query(json).all());
    }
    let visits = values([json]).map(|(_, depth)| depth.saturating_pow(descents));
    require_within(MOST_VISITS, visits)?;
    let found = path.query.query(json).all();
    let bytes = |(value, _): (&Json, u64)| {
        let keys = value.as_object().into_iter().flat_map(|it| it.keys());
        let texts = keys.map(String::as_str).chain(value.as_str());
        let digits = value.as_number().map(serde_json::Number::as_str);
        VALUE_BYTES + texts.chain(digits).map(str::len).sum::<usize>() as u64
    };
    let most = values([json]).map(bytes).sum::<u64>() + MOST_EXTRA_BYTES;
    require_within(most, values(found.iter().copied()).map(bytes))?;
    Ok(found)
}

fn require_within(most: u64, mut costs: impl Iterator<Item = u64>) -> Result<(), NotJson> {
    let left = costs.try_fold(most, u64::checked_sub);
    left.map(drop).ok_or(NotJson::PastLimit)
}

/// Every value in `roots`, with its depth.
fn values<'a>(roots: impl IntoIterator<Item = &'a Json>) -> impl Iterator<Item = (&'a Json, u64)> {
    let mut open: Vec<_> = roots.into_iter().map(|root| (root, 1)).collect();
    std::iter::from_fn(move || {
        let (value, depth) = open.pop()?;
        let items = value.as_array().into_iter().flatten();
        let fields = value.as_object().into_iter().flat_map(|it| it.values());
        open.extend(items.chain(fields).map(|inner| (inner, depth + 1)));
        Some((value, depth))
    })
}
