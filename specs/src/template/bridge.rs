//! Carries values into and out of Jinja without losing those that it has no type for.

use std::{fmt, sync::Arc};

use minijinja::{
    Error, ErrorKind, Value as Jinja,
    value::{Enumerator, Object, ObjectRepr, ValueKind},
};

use crate::{Text, Value};

/// Longer text stays lazy until a filter asks for it.
const LONGEST_STRING: u64 = 1 << 20;

const LONGEST_LIST: usize = 10_000_000;
/// Far above the largest case, and far below where text that doubles itself would fill the memory.
const LONGEST_TEXT: u64 = 64 << 30;

/// Stands for a lone surrogate in text that a filter turned into a string.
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

pub(super) fn within_limits(value: &Value) -> Result<Value, Error> {
    match value {
        Value::Text(text) if text.len() > LONGEST_TEXT => Err(invalid(format!(
            "text can be at most {} GiB",
            LONGEST_TEXT >> 30
        ))),
        _ => Ok(value.clone()),
    }
}

pub(super) fn from_jinja(value: &Jinja) -> Result<Value, Error> {
    if let Some(Carried(value)) = value.downcast_object_ref() {
        return within_limits(value);
    }
    if let Some(Raw(value)) = value.downcast_object_ref() {
        return Ok(value.clone());
    }
    Ok(match value.kind() {
        ValueKind::Undefined => return Err(ErrorKind::UndefinedError.into()),
        ValueKind::None => Value::Null,
        ValueKind::Bool => Value::Bool(value.is_true()),
        ValueKind::Number => Value::number(value),
        ValueKind::Seq | ValueKind::Iterable
            if value.len().is_some_and(|length| length > LONGEST_LIST) =>
        {
            return Err(invalid(format!(
                "a list can have at most {LONGEST_LIST} items"
            )));
        }
        ValueKind::Seq | ValueKind::Iterable => Value::List(
            value
                .try_iter()?
                .map(|item| from_jinja(&item))
                .collect::<Result<_, _>>()?,
        ),
        ValueKind::Map => {
            let entry = |key: Jinja| Ok((key.to_string(), from_jinja(&value.get_item(&key)?)?));
            Value::Map(Arc::new(
                value.try_iter()?.map(entry).collect::<Result<_, Error>>()?,
            ))
        }
        ValueKind::String => match value.as_str() {
            Some(text) if !text.contains(LOST) => text.into(),
            _ => {
                return Err(invalid(
                    "a lone surrogate cannot pass through a filter or `~`; insert \
                        the value as it is, with {{ value }}",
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
    if text.is_unicode() {
        write!(f, "{text}")
    } else {
        write!(f, "{LOST}")
    }
}
