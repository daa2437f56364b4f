//! Compares what `stored` gives back with what was sent.

use fencepost_evidence::{Answer, Extent, NotJson};
use fencepost_specs::{Path, Unit, Value, Variant};
use rust_decimal::Decimal;
use serde_json::Value as Json;

use super::{measure::Measure, recipe::ValueRecipe};
use crate::{
    expect::{PAST_LIMIT, decimal, equal, is_unasked_denial, length_of, pick},
    step::StepResult,
};

/// What the target kept of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Kept {
    /// All of it.
    Whole,
    /// Something of another size that starts as it does.
    Resized(Decimal),
    /// Text of this size that has another start.
    Replaced(Decimal),
    /// Text in which `?` or U+FFFD stands for characters.
    Garbled,
    /// Something else, of the same size or of none.
    Changed,
    /// Nothing is there.
    Missing,
    /// What was there before it was sent.
    Earlier,
    /// It could not be read.
    Unknown,
}

/// What `stored` gave back.
#[derive(Clone, Debug, PartialEq)]
pub struct ReadBack {
    pub(super) kept: Kept,
    pub(super) content: StoredContent,
    /// The reply in a line, or why there is none.
    pub(super) detail: String,
}

/// Enough of a reading to tell whether the next one is the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum StoredContent {
    Nothing,
    Text(blake3::Hash),
    Number(Option<Decimal>),
    /// Only the length counts, as the items may have new ids each time.
    List(usize),
}

/// A value that has been accepted.
#[derive(Clone, Copy)]
pub(super) struct SentValue<'v> {
    pub unit: Unit,
    pub recipe: ValueRecipe,
    pub value: &'v Value,
}

impl ReadBack {
    /// `stored` could not be run, for `reason`.
    pub fn failed(reason: String) -> Self {
        Self {
            kept: Kept::Unknown,
            content: StoredContent::Nothing,
            detail: reason,
        }
    }

    /// Reads the answer to a step of `stored`.
    pub(super) fn of_lookup(step: &StepResult, path: Option<&Path>, sent: SentValue<'_>) -> Self {
        let reply = step.exchange.reply.to_string();
        let is_busy = |answer: &&Answer| !step.went_well() && answer.response_class.is_busy();
        match step.observation.answer().filter(|answer| !is_busy(answer)) {
            Some(_) if is_unasked_denial(&step.observation, &step.expected) => {
                Self::failed(format!("`stored` got {reply}"))
            }
            Some(answer) if step.went_well() => Self::of(answer, reply, path, sent),
            Some(_) => Self {
                kept: Kept::Missing,
                ..Self::failed(reply)
            },
            None => Self::failed(format!("`stored` got {reply}")),
        }
    }

    /// `answer` gives back an equal value, or its size as a number or as a list's length.
    pub(super) fn of(
        answer: &Answer,
        reply: String,
        path: Option<&Path>,
        sent: SentValue<'_>,
    ) -> Self {
        let of_json = |found: &Json| (sent.compare(found), StoredContent::of(found));
        let (kept, content) = match path.map(|path| (pick(answer, path), path)) {
            None => (sent.compare_whole(answer), StoredContent::of_whole(answer)),
            Some((Ok(Some(found)), _)) => of_json(&found),
            Some((Ok(None), path)) if !path.is_singular() => of_json(&Json::Array(Vec::new())),
            Some((Ok(None) | Err(NotJson::Invalid), _)) => (Kept::Missing, StoredContent::Nothing),
            Some((Err(NotJson::PastLimit), _)) => (Kept::Unknown, StoredContent::Nothing),
        };
        let detail = if kept == Kept::Unknown {
            PAST_LIMIT.to_owned()
        } else {
            reply
        };
        Self {
            kept,
            content,
            detail,
        }
    }

    /// The same, marked as an earlier value if it is wrong and just what `previous` was.
    pub(super) fn after(mut self, previous: Option<&Self>) -> Self {
        let is_same = previous.is_some_and(|it| it.content == self.content);
        if is_same && !matches!(self.kept, Kept::Whole | Kept::Missing | Kept::Unknown) {
            self.kept = Kept::Earlier;
        }
        self
    }

    /// What the target kept.
    pub fn kept(&self) -> Kept {
        self.kept
    }

    /// What went wrong, in words that follow "the value was accepted".
    pub(super) fn complaint(&self) -> Option<String> {
        let detail = &self.detail;
        Some(match self.kept {
            Kept::Whole => return None,
            Kept::Resized(size) => format!("and `stored` gives back {size}"),
            Kept::Replaced(_) | Kept::Changed => {
                format!("and `stored` gives back something else ({detail})")
            }
            Kept::Garbled => format!("and `stored` gives it back with characters lost ({detail})"),
            Kept::Missing => format!("and `stored` does not find it ({detail})"),
            Kept::Earlier => "and `stored` reads the same as it did for an earlier value; read it \
                 from where no cache or replica is in the way, or for a page size, \
                 create enough data"
                .to_owned(),
            Kept::Unknown => format!("but could not be read back: {detail}"),
        })
    }
}

impl StoredContent {
    fn of(found: &Json) -> Self {
        match found {
            Json::Array(items) => Self::List(items.len()),
            Json::Number(number) => Self::Number(decimal(&number.to_string())),
            other => Self::Text(blake3::hash(other.to_string().as_bytes())),
        }
    }

    fn of_whole(answer: &Answer) -> Self {
        answer.json().map_or(Self::Text(answer.hash), Self::of)
    }
}

impl SentValue<'_> {
    fn compare_whole(self, answer: &Answer) -> Kept {
        let text = self.value.to_text();
        let hash = || {
            let mut hasher = blake3::Hasher::new();
            for chunk in text.chunks() {
                hasher.update(&chunk);
            }
            hasher.finalize()
        };
        if answer.size == text.len() && answer.hash == hash() {
            return Kept::Whole;
        }
        match (answer.extent, answer.json()) {
            // Nothing of it could be read, so its size is not the value's either.
            (Extent::Head, _) if answer.text.is_empty() => Kept::Unknown,
            (Extent::Head, _) if answer.size == text.len() => Kept::Changed,
            (Extent::Head, _) if self.unit == Unit::Bytes => Kept::Resized(answer.size.into()),
            (Extent::Head, _) | (_, Err(NotJson::PastLimit)) => Kept::Unknown,
            (Extent::Whole, json) => {
                // A program ends its output with a line break.
                let as_text = self.compare(&answer.result().trim_end_matches(['\r', '\n']).into());
                let json = json.ok().filter(|_| as_text != Kept::Whole);
                json.map_or(as_text, |json| self.compare(json))
            }
        }
    }

    fn compare(self, found: &Json) -> Kept {
        let Self { unit, value, .. } = self;
        match found {
            _ if unit != Unit::Items && equal(found, value) => Kept::Whole,
            Json::Null => Kept::Missing,
            Json::Number(number) => self.by_size(decimal(&number.to_string())),
            Json::String(text) if unit.is_text() => self.compare_text(text),
            Json::String(text) if value.to_text() == text.as_str().into() => Kept::Whole,
            Json::String(text) => self.by_size(decimal(text)),
            Json::Object(_) | Json::Array(_)
                if unit.is_text() && !matches!(value, Value::Text(_)) =>
            {
                self.measured(&found.into())
            }
            Json::Object(_) if unit == Unit::Depth => {
                let levels =
                    std::iter::successors(Some(found), |level| level.get("a").or(level.get(0)));
                Kept::Resized(levels.skip(1).count().into())
            }
            Json::Object(_) if unit != Unit::Items => Kept::Changed,
            _ => self.by_size(length_of(found).map(Decimal::from)),
        }
    }

    fn compare_text(self, found: &str) -> Kept {
        // A form sends each line break as CRLF, and to keep it so is no fault.
        let found = match self.recipe.form.variant() {
            Some(Variant::Newlines) => found.replace("\r\n", "\n"),
            _ => found.to_owned(),
        };
        let sent = self.value.to_text();
        let start = sent.head(found.len().max(4));
        let start = String::from_utf8_lossy(&start);
        let is_count = decimal(&found) == Some(self.recipe.size) && !start.starts_with(&found);
        let has_stand_in = |mark| {
            found.contains(mark) && sent.measure(&|it| it.matches(mark).count() as u64, 0) == 0
        };
        match self.measured(&found.as_str().into()) {
            _ if is_count || sent == found.as_str().into() => Kept::Whole,
            _ if ['?', '\u{fffd}'].into_iter().any(has_stand_in) => Kept::Garbled,
            Kept::Resized(size)
                if found
                    .chars()
                    .next()
                    .is_some_and(|first| !start.starts_with(first)) =>
            {
                // Digits that a program prints are a count, as a JSON number is.
                decimal(&found).map_or(Kept::Replaced(size), Kept::Resized)
            }
            other => other,
        }
    }

    fn by_size(self, size: Option<Decimal>) -> Kept {
        match size {
            Some(size) if size == self.recipe.size => Kept::Whole,
            Some(size) => Kept::Resized(size),
            None => Kept::Changed,
        }
    }

    /// `found` is known not to be the value.
    fn measured(self, found: &Value) -> Kept {
        match Decimal::from(Measure::of_unit(self.unit).size_of(found)) {
            size if size == self.recipe.size => Kept::Changed,
            size => Kept::Resized(size),
        }
    }
}

#[cfg(test)]
mod tests;
