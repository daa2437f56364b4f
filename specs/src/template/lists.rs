//! The ready lists of odd values.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Map, Value as Json};

use crate::{Text, Value};

pub(super) fn odd_text() -> Value {
    let plain = [
        "",
        " ",
        " \t\n ",
        "a\0b",
        "a\x01\x08\x1b[31m\x7fb",
        "a\r\nb",
        "\u{202e}abc\u{200f}",
        "\u{feff}a\u{200b}\u{ffff}",
        "e\u{301}\u{20bb7}👩‍👩‍👧",
        "'\"`\\",
        "' OR '1'='1",
        "<script>alert(1)</script>&amp;",
        "{{7*7}}${x}%s%n%",
    ];
    let surrogate = Text::from_iter(["a".into(), Text::surrogate(0xd83d), "b".into()]);
    Value::List(
        plain
            .into_iter()
            .map(Value::from)
            .chain([surrogate.into()])
            .collect(),
    )
}

pub(super) fn odd_numbers() -> Value {
    let tokens = [
        "NaN",
        "Infinity",
        "-Infinity",
        "1e999",
        "-1e999",
        "1e-999",
        "-0",
        "0.5",
        "-1",
        "2147483648",
        "-2147483649",
        "9223372036854775808",
        "-9223372036854775809",
        "18446744073709551616",
    ];
    Value::List(tokens.into_iter().map(Value::number).collect())
}

pub(super) fn traversal_names() -> Value {
    let names = [
        "../../etc/passwd",
        "../../../../../../../../etc/passwd",
        "..\\..\\etc\\passwd",
        "/etc/passwd",
        "C:\\Windows\\win.ini",
        "..%2f..%2fetc%2fpasswd",
        "%2e%2e%2f%2e%2e%2fetc%2fpasswd",
        "..%252f..%252fetc%252fpasswd",
        "....//....//etc/passwd",
    ];
    Value::List(names.into_iter().map(Value::from).collect())
}

/// The ways to tamper with `token`.
pub fn forged(token: &str) -> Value {
    let mut forgeries = vec![
        ("empty token", String::new()),
        ("token cut short", cut_short(token)),
    ];
    match Jwt::parse(token) {
        Some(jwt) => forgeries.extend(jwt.forgeries()),
        None => forgeries.push(("one letter changed", with_a_letter_changed(token))),
    }
    let differing = forgeries
        .into_iter()
        .filter(|(_, forgery)| forgery != token);
    Value::List(
        differing
            .map(|(how, forgery)| Value::Forged {
                how,
                token: forgery.into(),
            })
            .collect(),
    )
}

pub(super) fn lists_forgeries(value: &Value) -> bool {
    matches!(value, Value::List(items) if items.iter().any(|it| matches!(it, Value::Forged { .. })))
}

/// `value`, which was made from forged tokens. A filter turns those into plain text, and that text is
/// no more genuine than they were.
pub(super) fn still_forged(value: &Value) -> Value {
    match value {
        Value::Text(token) => Value::Forged {
            how: "a forged token",
            token: token.clone(),
        },
        Value::List(items) if !lists_forgeries(value) => {
            Value::List(items.iter().map(still_forged).collect())
        }
        other => other.clone(),
    }
}

/// Drops enough that lenient base64 decoding cannot give the same bytes.
fn cut_short(token: &str) -> String {
    token
        .chars()
        .take(
            token
                .trim_end_matches('=')
                .chars()
                .count()
                .saturating_sub(4),
        )
        .collect()
}

/// Changes a letter in the middle, as the last one of base64 has bits that do not count. A digit
/// takes its place, so that the change also holds for hexadecimal and whatever ignores case.
fn with_a_letter_changed(text: &str) -> String {
    let letters: Vec<_> = text
        .match_indices(|c: char| c.is_ascii_alphanumeric())
        .collect();
    let mut changed = text.to_owned();
    if let Some(&(at, letter)) = letters.get(letters.len() / 2) {
        changed.replace_range(at..=at, if letter == "1" { "2" } else { "1" });
    }
    changed
}

struct Jwt<'a> {
    header: &'a str,
    payload: &'a str,
    signature: &'a str,
    claims: Map<String, Json>,
}

impl<'a> Jwt<'a> {
    fn parse(token: &'a str) -> Option<Self> {
        let [header, payload, signature] = token.split('.').collect::<Vec<_>>().try_into().ok()?;
        let decode = |part: &str| -> Option<Map<String, Json>> {
            serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok()?).ok()
        };
        decode(header)?;
        Some(Self {
            header,
            payload,
            signature,
            claims: decode(payload)?,
        })
    }

    fn forgeries(&self) -> Vec<(&'static str, String)> {
        let Self {
            header,
            payload,
            signature,
            ..
        } = self;
        let unsigned = |alg: &str| {
            let header = URL_SAFE_NO_PAD.encode(format!(r#"{{"alg":"{alg}","typ":"JWT"}}"#));
            format!("{header}.{payload}.")
        };
        let claiming = |name: &str, value: Json| {
            let mut claims = self.claims.clone();
            claims.insert(name.to_owned(), value);
            format!(
                "{header}.{}.{signature}",
                URL_SAFE_NO_PAD.encode(Json::from(claims).to_string())
            )
        };
        let mut forgeries = vec![
            (
                "one letter of the signature changed",
                format!("{header}.{payload}.{}", with_a_letter_changed(signature)),
            ),
            ("signature removed", format!("{header}.{payload}.")),
            ("alg: none", unsigned("none")),
            ("alg: None", unsigned("None")),
            ("a claim added", claiming("fencepost", true.into())),
        ];
        // A later expiry leaves the token usable, so only the signature can be why it is refused.
        let claim = self
            .claims
            .iter()
            .find(|(name, _)| *name == "exp")
            .or(self.claims.iter().next());
        forgeries
            .extend(claim.map(|(name, value)| ("a claim changed", claiming(name, altered(value)))));
        forgeries
    }
}

fn altered(claim: &Json) -> Json {
    match claim {
        Json::Number(number) => (number.as_f64().unwrap_or_default() as i64)
            .wrapping_add(1)
            .into(),
        Json::String(text) if !text.is_empty() => with_a_letter_changed(text).into(),
        Json::Bool(flag) => (!flag).into(),
        _ => "changed".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_forgery_of_a_jwt_differs_from_it_and_from_the_others() {
        let part = |json: &str| URL_SAFE_NO_PAD.encode(json);
        let token = format!(
            "{}.{}.c2lnbmF0dXJl",
            part(r#"{"alg":"HS256"}"#),
            part(r#"{"sub":"7","exp":99}"#)
        );
        let mut tokens: Vec<_> = forged(&token)
            .members()
            .map(|value| value.to_text().to_string())
            .collect();
        assert!(
            tokens
                .iter()
                .any(|forgery| forgery.contains(&part(r#"{"sub":"7","exp":100}"#)))
        );
        tokens.push(token);
        tokens.sort();
        tokens.dedup();
        assert_eq!(tokens.len(), 9);
    }
}
