//! Tampered copies of a token, none of which an app should accept.

use serde_json::Value as Json;

use super::jwt::{Jwt, encode, split_scheme};
use crate::Value;

/// The ways to tamper with a token. A scheme before it, such as `Bearer`, is kept.
pub fn forged(credentials: &str) -> Value {
    let (scheme, token) = split_scheme(credentials);
    let mut forgeries = vec![
        ("empty token", String::new()),
        ("token cut short", cut_short(token)),
    ];
    match Jwt::parse(token) {
        Some(jwt) => forgeries.extend(of_jwt(&jwt)),
        None => forgeries.push(("one letter changed", with_a_letter_changed(token))),
    }
    let differing = forgeries
        .into_iter()
        .filter(|(_, forgery)| forgery != token);
    Value::List(
        differing
            .map(|(how, forgery)| Value::Forged {
                how,
                token: format!("{scheme}{forgery}").trim_end().into(),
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

fn of_jwt(jwt: &Jwt<'_>) -> Vec<(&'static str, String)> {
    let (header, claims, signature) = (jwt.encoded_header, jwt.encoded_claims, jwt.signature);
    // An app may look its key up by `kid` before it reads `alg`.
    let unsigned = |algorithm: &str| {
        let mut header = jwt.header.clone();
        header.insert("alg".to_owned(), algorithm.into());
        format!("{}.{claims}.", encode(Json::from(header).to_string()))
    };
    let claiming = |name: &str, value: Json| {
        let mut claims = jwt.claims.clone();
        claims.insert(name.to_owned(), value);
        format!(
            "{header}.{}.{signature}",
            encode(Json::from(claims).to_string())
        )
    };
    let mut forgeries = vec![
        (
            "one letter of the signature changed",
            format!("{header}.{claims}.{}", with_a_letter_changed(signature)),
        ),
        ("signature removed", format!("{header}.{claims}.")),
        ("alg: none", unsigned("none")),
        ("alg: None", unsigned("None")),
        ("a claim added", claiming("fencepost", true.into())),
    ];
    // A later expiry leaves the token usable, so only the signature can be why it is refused.
    let claim = (jwt.claims.get_key_value("exp")).or(jwt.claims.iter().next());
    forgeries
        .extend(claim.map(|(name, value)| ("a claim changed", claiming(name, altered(value)))));
    forgeries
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
        let part = |json: &str| encode(json);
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

    #[test]
    fn an_unsigned_token_keeps_its_scheme_and_its_other_header_fields() {
        let token = |header: &str, signature| {
            format!("Bearer {}.{}.{signature}", encode(header), encode("{}"))
        };
        let forgeries = forged(&token(r#"{"kid":"one","alg":"RS256"}"#, "c2ln"));
        let texts: Vec<_> = forgeries
            .members()
            .map(|it| it.to_text().to_string())
            .collect();
        assert!(texts.contains(&token(r#"{"kid":"one","alg":"none"}"#, "")));
        assert!(texts.iter().all(|text| text.starts_with("Bearer")));
    }
}
