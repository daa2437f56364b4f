//! The outward form of a reply, by which a real yes is told from an error that has a good status.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use fencepost_evidence::Answer;
use serde_json::Value as Json;

/// How much of a page is compared with another.
const COMPARED_BYTES: usize = 64 << 10;
/// An object with more keys than this is a table of data, whose keys say nothing of its meaning.
const MOST_KEYS: usize = 100;

/// What a reply looks like from afar.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ReplyShape {
    /// None if it has no body, or names no type.
    media_type: Option<String>,
    /// The top-level keys of a JSON object, each with its value if that is true or false.
    keys: BTreeMap<String, Option<bool>>,
    graphql: Graphql,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Graphql {
    #[default]
    NoErrors,
    Errors,
}

/// The words of an HTML page, as hashes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PageWords(BTreeSet<u64>);

impl ReplyShape {
    pub fn of(answer: &Answer) -> Self {
        let object = answer.json().ok().and_then(Json::as_object);
        let entries = object
            .filter(|it| it.len() <= MOST_KEYS)
            .into_iter()
            .flatten();
        let errors = object.and_then(|it| it.get("errors")?.as_array()?.first());
        // The GraphQL specification allows just these keys, and requires a `message` of each error.
        let is_graphql_key =
            |key: &String| ["data", "errors", "extensions"].contains(&key.as_str());
        let has_errors = errors.is_some_and(|first| first.get("message").is_some())
            && object.is_some_and(|it| it.keys().all(is_graphql_key));
        Self {
            media_type: answer.media_type().filter(|_| answer.size > 0),
            keys: entries
                .map(|(key, value)| (key.clone(), value.as_bool()))
                .collect(),
            graphql: if has_errors {
                Graphql::Errors
            } else {
                Graphql::NoErrors
            },
        }
    }

    /// The shape of a reply of which only the media type is known.
    pub fn of_media_type(media_type: Option<&str>) -> Self {
        Self {
            media_type: media_type.map(str::to_owned),
            ..Self::default()
        }
    }

    /// Why a good status does not make this reply a yes, given the reply to the `control`.
    pub fn surprise(&self, control: Option<&Self>) -> Option<String> {
        if self.graphql == Graphql::Errors {
            return Some("a GraphQL reply with `errors`".to_owned());
        }
        let (own, usual) = self.media_type.as_ref().zip(control?.media_type.as_ref())?;
        (own != usual).then(|| format!("a reply in {own}, where the control's was in {usual}"))
    }

    /// Whether it could be the same sort of reply as `other`, with other content or less of it.
    pub fn resembles(&self, other: &Self) -> bool {
        let shared =
            || (self.keys.iter()).filter_map(|(key, flag)| Some((flag, other.keys.get(key)?)));
        self.media_type == other.media_type
            && (self.keys.is_empty() && other.keys.is_empty() || shared().next().is_some())
            && shared().all(|(own, its)| own == its)
    }

    /// An expectation, as a spec writes it, that this reply meets and `other` does not.
    pub fn told_from(&self, other: &Self) -> String {
        let exists = |exists: bool| format!("{{ exists = {exists} }}");
        let changed = self
            .keys
            .iter()
            .find_map(|(key, flag)| match (flag, other.keys.get(key)) {
                (Some(flag), theirs) if theirs != Some(&Some(*flag)) => {
                    Some((key, flag.to_string()))
                }
                _ => None,
            });
        let only = |ours: &'_ Self, theirs: &Self| {
            ours.keys
                .keys()
                .find(|key| !theirs.keys.contains_key(*key))
                .cloned()
        };
        let clause = (changed.map(|(key, flag)| (key.clone(), flag)))
            .or_else(|| Some((only(self, other)?, exists(true))))
            .or_else(|| Some((only(other, self)?, exists(false))));
        match (clause, &self.media_type) {
            (Some((key, test)), _) => {
                format!("{{ json = {{ {:?} = {test} }} }}", format!("$.{key}"))
            }
            (None, Some(media)) => {
                format!("{{ headers = {{ content-type = {{ contains = {media:?} }} }} }}")
            }
            (None, None) => "{ contains = \"…\" }".to_owned(),
        }
    }
}

impl PageWords {
    /// The words of `answer`, if it is an HTML page.
    pub fn of(answer: &Answer) -> Option<Self> {
        answer.media_type().filter(|it| it.contains("html"))?;
        let text = answer
            .text
            .get(..answer.text.floor_char_boundary(COMPARED_BYTES))?;
        let words = text.split(|c: char| !c.is_alphanumeric());
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let hashes = words
            .filter(|it| !it.is_empty())
            .map(|it| hasher.hash_one(it));
        Some(Self(hashes.collect()))
    }

    /// Whether it has every word that `one` and `other` share. What they do not share, such as a
    /// nonce, changes from one request to the next.
    pub fn has_all_of(&self, one: &Self, other: &Self) -> bool {
        one.0
            .intersection(&other.0)
            .all(|word| self.0.contains(word))
    }
}

#[cfg(test)]
mod tests;
