//! Issues and verifies JSON Web Tokens (HS256). A JWT library would not make the mistakes that the
//! token faults need.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::Sha256;

use crate::Defect;
use crate::rules::Rules;

pub(crate) const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Deserialize)]
struct TokenHeader {
    alg: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Claims {
    /// The user's id.
    pub(crate) sub: String,
    pub(crate) exp: u64,
    /// The token's own id, by which a logout ends it.
    #[serde(default)]
    pub(crate) jti: String,
    /// How often the user had changed the password.
    #[serde(default)]
    pub(crate) changes: i64,
}

pub(crate) struct Signer(Hmac<Sha256>);

impl Signer {
    pub(crate) fn new(key: [u8; 64]) -> Self {
        Self(Hmac::new(&key.into()))
    }

    pub(crate) fn issue(&self, claims: &Claims) -> String {
        let header = json!({ "alg": "HS256", "typ": "JWT" });
        let signed = [header, json!(claims)]
            .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let signature = self.0.clone().chain_update(&signed).finalize().into_bytes();
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature))
    }

    /// What a valid token says.
    pub(crate) fn verify(&self, token: &str, now: SystemTime, rules: &Rules) -> Option<Claims> {
        let (signed, signature) = token.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        let (header, claims): (TokenHeader, Claims) = (decode(header)?, decode(claims)?);
        let trusted = match header.alg.as_str() {
            "HS256" => rules.has(Defect::TokenUnverified) || self.signs(signed, signature),
            "none" => rules.has(Defect::TokenUnsigned),
            _ => false,
        };
        let is_current = unix_seconds(now) < claims.exp || rules.has(Defect::TokenNeverExpires);
        (trusted && is_current).then_some(claims)
    }

    fn signs(&self, signed: &str, signature: &str) -> bool {
        let expected = self.0.clone().chain_update(signed);
        URL_SAFE_NO_PAD
            .decode(signature)
            .is_ok_and(|given| expected.verify_slice(&given).is_ok())
    }
}

fn decode<T: DeserializeOwned>(part: &str) -> Option<T> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}

pub(crate) fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    #[test]
    fn a_token_is_valid_for_its_lifetime_under_its_own_key() {
        let rules = Rules {
            options: Options::default(),
        };
        let (signer, issued) = (Signer::new([1; 64]), SystemTime::now());
        let claims = Claims {
            sub: "ada".to_owned(),
            exp: unix_seconds(issued + LIFETIME),
            jti: "1".to_owned(),
            changes: 0,
        };
        let token = signer.issue(&claims);
        let last_second = issued + LIFETIME - Duration::from_secs(1);
        assert_eq!(signer.verify(&token, last_second, &rules), Some(claims));
        assert_eq!(signer.verify(&token, issued + LIFETIME, &rules), None);
        assert_eq!(Signer::new([2; 64]).verify(&token, issued, &rules), None);
    }
}
