//! Takes a JSON Web Token apart, and puts one together.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use minijinja::Error;
use serde_json::{Map, Value as Json};

use super::signing;

pub(super) struct Jwt<'a> {
    pub encoded_header: &'a str,
    pub encoded_claims: &'a str,
    pub signature: &'a str,
    pub header: Map<String, Json>,
    pub claims: Map<String, Json>,
}

impl<'a> Jwt<'a> {
    pub fn parse(token: &'a str) -> Option<Self> {
        let parts: Vec<_> = token.split('.').collect();
        let [encoded_header, encoded_claims, signature] = parts.try_into().ok()?;
        let decode = |part: &str| -> Option<Map<String, Json>> {
            serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).ok()?).ok()
        };
        Some(Self {
            encoded_header,
            encoded_claims,
            signature,
            header: decode(encoded_header)?,
            claims: decode(encoded_claims)?,
        })
    }

    pub fn algorithm(&self) -> &str {
        let named = self.header.get("alg");
        named.and_then(Json::as_str).unwrap_or_default()
    }
}

pub(super) fn encode(part: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(part)
}

pub(super) fn signed(
    encoded_header: &str,
    claims: &[u8],
    algorithm: &str,
    key: &[u8],
) -> Result<String, Error> {
    let message = format!("{encoded_header}.{}", encode(claims));
    let signature = signing::sign(algorithm, key, message.as_bytes())?;
    Ok(format!("{message}.{}", encode(signature)))
}

/// Splits `Bearer abc` into `Bearer ` and `abc`. A bare token has an empty scheme.
pub(super) fn split_scheme(credentials: &str) -> (&str, &str) {
    let is_scheme = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    match credentials.split_once(' ') {
        Some((word, rest)) if is_scheme(word) => {
            credentials.split_at(credentials.len() - rest.trim_start().len())
        }
        _ => ("", credentials),
    }
}
