//! Hashes, signatures and one-time codes.

use data_encoding::{BASE32_NOPAD, HEXLOWER};
use minijinja::Error;
use ring::{
    digest, hmac,
    rand::SystemRandom,
    signature::{self, EcdsaKeyPair, Ed25519KeyPair, RsaKeyPair},
};
use rustls_pki_types::{PrivateKeyDer, pem::PemObject};

use super::bridge::invalid;
use crate::Text;

const TOTP_PERIOD_SECONDS: u64 = 30;

/// How a JWT's `alg` signs.
#[derive(Clone, Copy)]
enum SigningMethod {
    Nothing,
    Hmac(hmac::Algorithm),
    Rsa(&'static dyn signature::RsaEncoding),
    Ecdsa(&'static signature::EcdsaSigningAlgorithm),
    Ed25519,
}

fn signers() -> [(&'static str, SigningMethod); 13] {
    [
        ("HS256", SigningMethod::Hmac(hmac::HMAC_SHA256)),
        ("HS384", SigningMethod::Hmac(hmac::HMAC_SHA384)),
        ("HS512", SigningMethod::Hmac(hmac::HMAC_SHA512)),
        ("RS256", SigningMethod::Rsa(&signature::RSA_PKCS1_SHA256)),
        ("RS384", SigningMethod::Rsa(&signature::RSA_PKCS1_SHA384)),
        ("RS512", SigningMethod::Rsa(&signature::RSA_PKCS1_SHA512)),
        ("PS256", SigningMethod::Rsa(&signature::RSA_PSS_SHA256)),
        ("PS384", SigningMethod::Rsa(&signature::RSA_PSS_SHA384)),
        ("PS512", SigningMethod::Rsa(&signature::RSA_PSS_SHA512)),
        (
            "ES256",
            SigningMethod::Ecdsa(&signature::ECDSA_P256_SHA256_FIXED_SIGNING),
        ),
        (
            "ES384",
            SigningMethod::Ecdsa(&signature::ECDSA_P384_SHA384_FIXED_SIGNING),
        ),
        ("EdDSA", SigningMethod::Ed25519),
        ("none", SigningMethod::Nothing),
    ]
}

/// The signature of `message` by a JWT's `algorithm`.
pub(super) fn sign(algorithm: &str, key: &[u8], message: &[u8]) -> Result<Vec<u8>, Error> {
    let known = signers().into_iter().find(|(name, _)| *name == algorithm);
    let Some((_, signer)) = known else {
        let names = signers().map(|(name, _)| name).join(", ");
        return Err(invalid(format!(
            "`{algorithm}` is not one of the algorithms {names}"
        )));
    };
    signer.sign(key, message).ok_or_else(|| {
        invalid(format!(
            "{algorithm} needs a private key of its own kind, in PEM and not encrypted; `openssl pkey` converts one"
        ))
    })
}

impl SigningMethod {
    fn sign(self, key: &[u8], message: &[u8]) -> Option<Vec<u8>> {
        let private = || PrivateKeyDer::from_pem_slice(key).ok();
        Some(match self {
            Self::Nothing => Vec::new(),
            Self::Hmac(hash) => hmac::sign(&hmac::Key::new(hash, key), message)
                .as_ref()
                .to_vec(),
            Self::Rsa(padding) => {
                let pair = match private()? {
                    PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()),
                    key => RsaKeyPair::from_pkcs8(key.secret_der()),
                };
                let pair = pair.ok()?;
                let mut signature = vec![0; pair.public().modulus_len()];
                pair.sign(padding, &SystemRandom::new(), message, &mut signature)
                    .ok()?;
                signature
            }
            Self::Ecdsa(curve) => {
                let pair =
                    EcdsaKeyPair::from_pkcs8(curve, private()?.secret_der(), &SystemRandom::new())
                        .ok()?;
                pair.sign(&SystemRandom::new(), message)
                    .ok()?
                    .as_ref()
                    .to_vec()
            }
            Self::Ed25519 => {
                let pair =
                    Ed25519KeyPair::from_pkcs8_maybe_unchecked(private()?.secret_der()).ok()?;
                pair.sign(message).as_ref().to_vec()
            }
        })
    }
}

pub(super) fn sha256(text: &Text) -> String {
    let mut hasher = digest::Context::new(&digest::SHA256);
    text.chunks().for_each(|chunk| hasher.update(&chunk));
    HEXLOWER.encode(hasher.finish().as_ref())
}

pub(super) fn hmac_sha256(key: &[u8], text: &Text) -> String {
    let mut hasher = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, key));
    text.chunks().for_each(|chunk| hasher.update(&chunk));
    HEXLOWER.encode(hasher.sign().as_ref())
}

/// The code of RFC 6238 at `unix_seconds`. Apps show a secret in groups, and in either case.
pub(super) fn totp(base32: &[u8], unix_seconds: u64) -> Result<String, Error> {
    let mut spelling = BASE32_NOPAD.specification();
    spelling.ignore.push_str(" -=\r\n");
    spelling.check_trailing_bits = false;
    let key = (spelling.encoding().ok())
        .and_then(|spelling| spelling.decode(&base32.to_ascii_uppercase()).ok())
        .filter(|key| !key.is_empty())
        .ok_or_else(|| invalid("totp() takes a secret in base32: letters and the digits 2 to 7"))?;
    let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, &key);
    let tag = hmac::sign(&key, &(unix_seconds / TOTP_PERIOD_SECONDS).to_be_bytes());
    let offset = tag.as_ref().last().map_or(0, |last| last & 0xf);
    let bytes = tag.as_ref().iter().skip(offset.into()).take(4);
    let number = bytes.fold(0, |number, byte| number << 8 | u32::from(*byte));
    Ok(format!("{:06}", (number & 0x7fff_ffff) % 1_000_000))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_those_of_rfc_6238_however_the_secret_is_spelt() {
        for secret in [
            "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ",
            "gezd gnbv gy3t qojq gezd gnbv gy3t qojq\n",
        ] {
            for (time, code) in [
                (59, "287082"),
                (1_234_567_890, "005924"),
                (20_000_000_000, "353130"),
            ] {
                assert_eq!(totp(secret.as_bytes(), time).unwrap(), code);
            }
        }
        assert!(totp(b"not base 32!", 0).is_err() && totp(b"", 0).is_err());
    }
}
