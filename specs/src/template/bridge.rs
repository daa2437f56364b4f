//! Carries values into and out of Jinja without losing those that it has no type for.

use std::{fmt, sync::Arc};

use minijinja::{
    Error, ErrorKind, Value as Jinja,
    value::{Enumerator, Object, ObjectRepr, ValueKind},
};

use crate::{Text, Value};

/// Longer text stays lazy until a filter asks for it.
const LONGEST_STRING: u64 = 1 << 20;

/// Far above the largest case. Such text is only ever streamed.
const LONGEST_TEXT: u64 = 64 << 30;
/// The most memory that the result of one template may take.
const LARGEST_RESULT: u64 = 400 << 20;
/// What a list's item or a text's piece takes, besides its letters.
const PART_BYTES: u64 = 40;

pub(super) const TOO_LARGE: &str = "it would take too much time or memory; for a large value, use a [[limit]], whose `value` costs neither";

/// Stands for text that a filter cannot have as a string: it is not Unicode, or is too long.
const LOST: char = '\u{fdd2}';

#[derive(Debug)]
struct Carried(Value);

/// A value marked with the `raw` filter.
#[derive(Debug)]
pub(super) struct Raw(pub Value);

pub(super) fn to_jinja(value: &Value) -> Jinja {
    let native = match value {
        Value::Null => Some(Jinja::from(())),
        Value::Bool(flag) => Some(Jinja::from(*flag)),
        Value::Number(token) => {
            let whole = token.parse::<i128>().ok().map(Jinja::from);
            let number = whole.or_else(|| {
                token
                    .parse::<f64>()
                    .ok()
                    .filter(|n| n.is_finite())
                    .map(Jinja::from)
            });
            number.filter(|number| number.to_string() == **token)
        }
        Value::Text(text) if text.len() <= LONGEST_STRING => text.to_unicode().map(Jinja::from),
        _ => None,
    };
    native.unwrap_or_else(|| Jinja::from_object(Carried(value.clone())))
}

pub(super) fn from_jinja(value: &Jinja) -> Result<Value, Error> {
    Allowance::default().convert(value)
}

/// How many bytes a result may still take. A part that occurs twice counts twice, as it is sent twice.
#[derive(Debug)]
pub(super) struct Allowance(u64);

impl Default for Allowance {
    fn default() -> Self {
        Self(LARGEST_RESULT)
    }
}

impl Allowance {
    fn charge(&mut self, bytes: u64) -> Result<(), Error> {
        self.0 = self
            .0
            .checked_sub(bytes)
            .ok_or_else(|| invalid(TOO_LARGE))?;
        Ok(())
    }

    pub fn charge_for(&mut self, value: &Value) -> Result<(), Error> {
        self.charge(PART_BYTES)?;
        match value {
            Value::Text(text) if text.len() > LONGEST_TEXT => Err(invalid(format!(
                "text can be at most {} GiB",
                LONGEST_TEXT >> 30
            ))),
            Value::Text(text) => self.charge(text.held_bytes(4 * PART_BYTES)),
            Value::List(items) => items.iter().try_for_each(|item| self.charge_for(item)),
            Value::Map(entries) => entries.values().try_for_each(|item| self.charge_for(item)),
            _ => Ok(()),
        }
    }

    pub fn convert(&mut self, value: &Jinja) -> Result<Value, Error> {
        let carried = value.downcast_object_ref().map(|Carried(it)| it);
        if let Some(value) = carried.or(value.downcast_object_ref().map(|Raw(it)| it)) {
            return self.charge_for(value).map(|()| value.clone());
        }
        self.charge(PART_BYTES + value.as_str().map_or(0, str::len) as u64)?;
        Ok(match value.kind() {
            ValueKind::Undefined => return Err(ErrorKind::UndefinedError.into()),
            ValueKind::None => Value::Null,
            ValueKind::Bool => Value::Bool(value.is_true()),
            ValueKind::Number => Value::number(value),
            ValueKind::Seq | ValueKind::Iterable => {
                // Too long a list is refused before it is walked.
                Self(self.0).charge(PART_BYTES.saturating_mul(value.len().unwrap_or(0) as u64))?;
                let items = value.try_iter()?.map(|item| self.convert(&item));
                Value::List(items.collect::<Result<_, _>>()?)
            }
            ValueKind::Map => {
                let entry = |key: Jinja| {
                    let name = self.convert(&key)?.to_text().to_string();
                    Ok((name, self.convert(&value.get_item(&key)?)?))
                };
                let entries = value.try_iter()?.map(entry).collect::<Result<_, Error>>()?;
                Value::Map(Arc::new(entries))
            }
            ValueKind::String => match value.as_str() {
                Some(text) if !text.contains(LOST) => text.into(),
                _ => {
                    return Err(invalid(
                        "a lone surrogate, a binary file or a huge value cannot pass through a filter or `~`; \
                         insert the value as it is, with {{ value }}",
                    ));
                }
            },
            _ => {
                return Err(invalid(
                    "this is not a value; a function needs its brackets",
                ));
            }
        })
    }
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.into())
}

impl Object for Carried {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        match self.0 {
            Value::List(_) | Value::Items(_) => ObjectRepr::Seq,
            Value::Map(_) => ObjectRepr::Map,
            _ => ObjectRepr::Plain,
        }
    }

    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        match &self.0 {
            Value::List(items) => items.get(key.as_usize()?).map(to_jinja),
            Value::Items(items) => {
                let index = key.as_usize()? as u64;
                (index < items.count).then(|| to_jinja(&(items.item)(index)))
            }
            Value::Map(entries) => entries.get(key.as_str()?).map(to_jinja),
            _ => None,
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        match &self.0 {
            Value::List(items) => Enumerator::Seq(items.len()),
            Value::Items(items) => Enumerator::Seq(items.count as usize),
            Value::Map(entries) => Enumerator::Values(entries.keys().map(Jinja::from).collect()),
            _ => Enumerator::NonEnumerable,
        }
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        render(&self.0.to_text(), f)
    }
}

impl Object for Raw {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        render(&self.0.to_text(), f)
    }
}

fn render(text: &Text, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if text.is_unicode() && text.len() <= LARGEST_RESULT {
        write!(f, "{text}")
    } else {
        write!(f, "{LOST}")
    }
}
