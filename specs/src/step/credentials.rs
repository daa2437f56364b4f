//! Who a request comes from: its own credentials, and those of the target.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{
    Text, Value,
    read::{Content, KeySet, Node, Read, Reader, Table, keys},
    template,
};

pub(super) type Headers = Vec<(String, Text)>;

/// Adds what the target gives every request, and the step's own `bearer`, where `headers` lack them.
pub(super) fn add_defaults(
    headers: &mut Headers,
    bearer: Option<&Value>,
    origin: &Url,
    reader: &mut Reader,
) {
    // The target's credentials are for the target, not for whatever else a step addresses.
    let setting = Arc::clone(&reader.setting);
    let default = |key: &str| {
        setting
            .defaults
            .get(key)
            .filter(|_| setting.is_target(origin))
    };
    let token = match bearer {
        Some(Value::Bool(false)) => None,
        Some(Value::Bool(true)) | None => {
            default("bearer").and_then(|node| once_defined(node, reader))
        }
        Some(token) => Some(token.to_text()),
    };
    if let Some(token) = token {
        add_missing(
            headers,
            "Authorization",
            Text::from_iter(["Bearer ".into(), token]),
        );
    }
    let defaults = default("headers").and_then(|node| reader.expanded(node));
    for header in defaults.iter().flat_map(Node::entries) {
        let opted_out = bearer == Some(&Value::Bool(false))
            && header.name().eq_ignore_ascii_case("authorization");
        if !opted_out && let Some(value) = once_defined(&header.value, reader) {
            add_missing(headers, header.name(), value);
        }
    }
}

fn add_missing(headers: &mut Vec<(String, Text)>, name: &str, value: Text) {
    if !headers
        .iter()
        .any(|(present, _)| present.eq_ignore_ascii_case(name))
    {
        headers.push((name.to_owned(), value));
    }
}

/// A default of the target, which is left out until the variables in it exist.
fn once_defined(node: &Node, reader: &mut Reader) -> Option<Text> {
    let is_defined =
        |name: &String| reader.scope.get(name).is_some() || template::is_built_in(name);
    if reader.is_checking() || !node.names().iter().all(is_defined) {
        None
    } else {
        Text::read(node, reader)
    }
}

/// A user and a password: a list of the two, a table, or `"user:password"`.
pub(super) struct Basic(Text, pub Text);

impl Basic {
    /// Takes the user and password out of `url`, if it has them.
    pub fn take_from(url: &mut Url) -> Option<Self> {
        if url.username().is_empty() && url.password().is_none() {
            return None;
        }
        let decoded = |part| Text::from(&*percent_decode_str(part).decode_utf8_lossy());
        let found = Self(
            decoded(url.username()),
            decoded(url.password().unwrap_or_default()),
        );
        url.set_password(None).and(url.set_username("")).ok()?;
        Some(found)
    }

    pub fn add_to(&self, headers: &mut Headers) {
        let pair = Text::from_iter([self.0.clone(), ":".into(), self.1.clone()]);
        let value = format!("Basic {}", STANDARD.encode(pair.to_bytes()));
        add_missing(headers, "Authorization", value.into());
    }
}

pub(super) const BASIC_KEYS: KeySet = keys! { "basic":
    /// The user's name.
    user: Text,
    /// The same as `user`.
    username: Text,
    /// The password.
    password (required): Text,
};

impl Read for Basic {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        if matches!(node.content, Content::Table(_)) {
            return Table::read(node, "`basic`", &[&BASIC_KEYS], reader, |table, reader| {
                let user = table.required(
                    if table.has("username") {
                        "username"
                    } else {
                        "user"
                    },
                    reader,
                );
                let password = table.required("password", reader);
                Some(Self(user?, password?))
            });
        }
        reader.convert(node, |value| {
            let parts: Vec<_> = match value {
                Value::Text(pair) => pair.to_string().splitn(2, ':').map(Text::from).collect(),
                list => list.members().map(|part| part.to_text()).collect(),
            };
            let [user, password] = parts
                .try_into()
                .map_err(|_| r#"write `basic` as ["user", "password"]"#)?;
            Ok(Self(user, password))
        })
    }
}
