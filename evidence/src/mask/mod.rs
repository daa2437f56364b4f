//! Keeps secrets out of everything that is printed or written.

mod names;
mod records;
mod search;

use std::{collections::HashSet, ops::Range};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value as Json;

use crate::Observation;
pub use names::blank_secrets;
use search::Needles;

const MASK: &str = "***";
/// A shorter secret is masked only in its own field: anywhere else it would garble the evidence.
const SHORTEST_SEARCHED: usize = 6;
/// Of a longer secret only the start is searched for, and the rest of its word masked with it.
const LONGEST_SEARCHED: usize = 4096;
/// Up to this length a secret is also searched for in base64.
const LONGEST_ENCODED: usize = 128;
/// How much of a case's value is remembered to know it again.
const CASE_VALUE_KEY: usize = 64;
/// How much of a reply that is not JSON is searched for fields.
const LONGEST_SCAN: usize = 256 * 1024;

/// The secrets of one run.
#[derive(Debug, Default)]
pub struct Masker {
    needles: Needles,
    /// Names that the specs list as secret.
    listed: HashSet<String>,
    case_values: HashSet<Vec<u8>>,
}

impl Masker {
    /// Treats whatever stands under `name` as secret.
    pub fn add_name(&mut self, name: &str) {
        // While nothing is listed, most text needs no search for fields.
        if !names::says_secret(name) {
            self.listed.insert(name.to_lowercase());
        }
    }

    /// Masks `secret` from now on.
    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.chars().nth(SHORTEST_SEARCHED - 1).is_none() {
            return;
        }
        self.needles.add(
            secret
                .get(..secret.floor_char_boundary(LONGEST_SEARCHED))
                .unwrap_or(secret),
        );
        if secret.len() <= LONGEST_ENCODED {
            in_base64(secret).for_each(|encoded| self.needles.add(&encoded));
        }
        // Forgeries of a JWT share parts with it, from which it could be put together again.
        if let [_, _, signature] = secret.split('.').collect::<Vec<_>>()[..]
            && secret.starts_with("eyJ")
        {
            self.add(signature);
        }
    }

    /// Notes a value that a probe generated, which is no secret even in a field called `password`.
    pub fn add_case_value(&mut self, value: &[u8]) {
        self.case_values.insert(case_value_key(value).to_vec());
    }

    /// Whether what stands under `name` is secret.
    pub fn is_secret_name(&self, name: &str) -> bool {
        names::says_secret(name)
            || !self.listed.is_empty() && self.listed.contains(&name.to_lowercase())
    }

    /// Whether some value under `name` would be secret.
    pub fn may_name_secret(&self, name: &str) -> bool {
        self.is_secret_name(name) || name.eq_ignore_ascii_case("code")
    }

    fn is_secret_field(&self, name: &str, value: &str) -> bool {
        (self.is_secret_name(name) || names::is_issued_code(name, value, ""))
            && !self.is_case_value(value)
    }

    /// Learns `value` if it stands under a secret's name.
    pub fn learn_field(&mut self, name: &str, value: &str) {
        if self.is_secret_field(name, value) {
            for range in secret_parts(name, value) {
                let secret = value.get(range).unwrap_or(value);
                self.add(secret);
                names::basic_password(secret)
                    .into_iter()
                    .for_each(|password| self.add(&password));
            }
        }
    }

    /// Learns the secrets in both directions of a step.
    pub fn learn_from(&mut self, observation: &Observation) {
        let received = observation
            .answer()
            .map_or(&[][..], |answer| &answer.headers);
        observation
            .sent
            .headers
            .iter()
            .chain(received)
            .for_each(|(name, value)| self.learn_field(name, value));
        self.learn_from_text(&observation.sent.action);
        (received.iter().filter(|(name, _)| name == "location"))
            .for_each(|(_, link)| self.learn_from_text(link));
        observation
            .sent
            .body
            .iter()
            .for_each(|body| self.learn_from_text(&body.head));
        let Some(answer) = observation
            .answer()
            .filter(|answer| self.may_have_fields(&answer.text))
        else {
            return;
        };
        match answer.json() {
            Ok(json) => self.learn_from_json("", json),
            Err(_) => self.learn_from_text(
                answer
                    .text
                    .get(..answer.text.floor_char_boundary(LONGEST_SCAN))
                    .unwrap_or_default(),
            ),
        }
    }

    /// Learns the secret fields of text such as a form, a page or a log.
    pub fn learn_from_text(&mut self, text: &str) {
        for range in self.secret_fields(text) {
            // A value with spaces in it is more likely a message about the field than its content.
            text.get(range)
                .filter(|value| !value.contains(' '))
                .into_iter()
                .for_each(|value| self.add(value));
        }
    }

    fn learn_from_json(&mut self, key: &str, json: &Json) {
        match json {
            Json::String(text) if self.is_secret_field(key, text) => self.learn_field(key, text),
            // It may be a link, a form or JSON in its turn.
            Json::String(text) => self.learn_from_text(
                text.get(..text.floor_char_boundary(LONGEST_SEARCHED))
                    .unwrap_or_default(),
            ),
            Json::Array(items) => {
                let is_message =
                    |item: &&Json| item.as_str().is_some_and(|text| text.contains(' '));
                items
                    .iter()
                    .filter(|item| !is_message(item))
                    .for_each(|item| self.learn_from_json(key, item));
            }
            Json::Object(entries) => {
                // Under `"tokens": {"access": …}`, whatever is long and one word is a token.
                let is_token = |value: &Json| {
                    value
                        .as_str()
                        .is_some_and(|text| text.len() >= 12 && !text.contains(' '))
                };
                for (inner, value) in entries {
                    let inherits =
                        self.is_secret_name(key) && (inner == "value" || is_token(value));
                    self.learn_from_json(if inherits { key } else { inner }, value);
                }
            }
            Json::Null | Json::Bool(_) | Json::Number(_) => {}
        }
    }

    /// `text` without its secrets.
    pub fn mask(&self, text: &str) -> String {
        self.mask_head(text, usize::MAX)
    }

    /// The first `bytes` of `text`, without even the start of a secret that goes on past them.
    pub fn mask_head(&self, text: &str, bytes: usize) -> String {
        let seen = text
            .get(..text.floor_char_boundary(bytes.saturating_add(2 * LONGEST_SEARCHED)))
            .unwrap_or(text);
        cover(text, self.secrets_in(seen), bytes)
    }

    /// The last `bytes` of `text`, without even the end of a secret that starts before them.
    pub(crate) fn mask_tail(&self, text: &str, bytes: usize) -> String {
        let last = |text: &str, bytes| text.ceil_char_boundary(text.len().saturating_sub(bytes));
        let (_, seen) = text.split_at(last(text, bytes + 4 * LONGEST_SEARCHED));
        let start = last(seen, bytes);
        let secrets = self
            .secrets_in(seen)
            .into_iter()
            .filter(|it| it.end > start);
        let secrets = secrets.map(|it| it.start.saturating_sub(start)..it.end - start);
        format!(
            "…{}",
            cover(seen.split_at(start).1, secrets.collect(), usize::MAX)
        )
    }

    pub(crate) fn mask_header(&self, name: &str, value: &str, bytes: usize) -> String {
        cover(value, self.secrets_in_field(name, value), bytes)
    }

    /// Where the secrets are in `value`, which stands under `name`. They may overlap.
    pub fn secrets_in_field(&self, name: &str, value: &str) -> Vec<Range<usize>> {
        let mut secrets = self.secrets_in(value);
        if self.is_secret_field(name, value) {
            secrets.append(&mut secret_parts(name, value));
        }
        secrets
    }

    /// Whether `text` holds a value that has been learned as a secret.
    pub fn holds_known_secret(&self, text: &str) -> bool {
        !self.needles.find(text).is_empty()
    }

    /// Where in `text` the values are that have been learned as secrets.
    pub fn known_secrets_in(&self, text: &str) -> Vec<Range<usize>> {
        // Undoing escapes takes several times the memory of the text.
        let lines = text.split_inclusive('\n').scan(0, |next, line| {
            Some((std::mem::replace(next, *next + line.len()), line))
        });
        let found = lines.flat_map(|(at, line)| {
            (self.needles.find(line).into_iter()).map(move |it| at + it.start..at + it.end)
        });
        found.collect()
    }

    /// Whether it has learned no secret.
    pub fn is_empty(&self) -> bool {
        self.needles.is_empty()
    }

    fn secrets_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut secrets = self.needles.find(text);
        for secret in secrets
            .iter_mut()
            .filter(|secret| secret.len() + 4 > LONGEST_SEARCHED)
        {
            secret.end = text
                .get(secret.end..)
                .and_then(|rest| rest.find([' ', '"', '\n']))
                .map_or(text.len(), |more| secret.end + more);
        }
        secrets.append(&mut self.secret_fields(text));
        secrets
    }

    fn secret_fields(&self, text: &str) -> Vec<Range<usize>> {
        if !self.may_have_fields(text) {
            return Vec::new();
        }
        let mut fields = names::secret_fields(text, |name| self.is_secret_name(name));
        fields.retain(|range| {
            !text
                .get(range.clone())
                .is_some_and(|value| self.is_case_value(value))
        });
        fields
    }

    fn may_have_fields(&self, text: &str) -> bool {
        !self.listed.is_empty() || names::HINT.as_ref().is_none_or(|hint| hint.is_match(text))
    }

    fn is_case_value(&self, value: &str) -> bool {
        self.case_values.contains(case_value_key(value.as_bytes()))
    }
}

/// The letters that `secret` alone decides in base64, wherever in the encoded bytes it starts.
fn in_base64(secret: &str) -> impl Iterator<Item = String> {
    (0..3).filter_map(|offset: usize| {
        let bytes = [&vec![0; offset], secret.as_bytes()].concat();
        let own = (offset * 4).div_ceil(3)..bytes.len() * 4 / 3;
        STANDARD.encode(bytes).get(own).map(str::to_owned)
    })
}

fn case_value_key(value: &[u8]) -> &[u8] {
    value.get(..CASE_VALUE_KEY).unwrap_or(value)
}

/// The secret parts of a field: an auth scheme and a cookie's name and attributes are not.
fn secret_parts(name: &str, value: &str) -> Vec<Range<usize>> {
    let cookie_values = value.split(';').scan(0, |start, cookie| {
        let range = *start + cookie.find('=').map_or(0, |at| at + 1)..*start + cookie.len();
        *start = range.end + 1;
        Some(range)
    });
    let after_scheme = value.find(' ').map_or(0, |at| at + 1);
    let parts = match name.to_lowercase().as_str() {
        "cookie" => cookie_values.collect(),
        "set-cookie" => cookie_values.take(1).collect(),
        "authorization" | "proxy-authorization" => Vec::from_iter(Some(after_scheme..value.len())),
        _ => Vec::from_iter(Some(0..value.len())),
    };
    parts
        .into_iter()
        .filter(|range| !range.is_empty())
        .collect()
}

/// The first `bytes` of `text`, with a mask in place of each stretch that `secrets` cover.
fn cover(text: &str, mut secrets: Vec<Range<usize>>, bytes: usize) -> String {
    let end = text.floor_char_boundary(bytes);
    secrets.sort_by_key(|secret| secret.start);
    let mut covered = String::new();
    let mut done = 0;
    for secret in secrets.into_iter().filter(|secret| secret.start < end) {
        if secret.start > done || covered.is_empty() {
            covered.push_str(
                text.get(done..text.floor_char_boundary(secret.start))
                    .unwrap_or_default(),
            );
            covered.push_str(MASK);
        }
        done = done.max(text.ceil_char_boundary(secret.end));
    }
    covered.push_str(text.get(done..end).unwrap_or_default());
    if end < text.len() {
        covered.push('…');
    }
    covered
}

#[cfg(test)]
mod tests {
    use super::*;
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..Default::default() })]

        #[test]
        fn a_secret_is_covered_in_every_form_and_at_every_cut(secret in "Q[a-z/+&%\"\\\\ é😀<]{5,12}Z", cut in 0..60_usize) {
            let mut masker = Masker::default();
            masker.add(&secret);
            let percent = utf8_percent_encode(&secret, NON_ALPHANUMERIC).to_string();
            let json = |text: &str| Json::from(text).to_string();
            let ascii: String = secret.encode_utf16().map(|unit| match unit {
                0x41..=0x5a => char::from(unit as u8).to_string(),
                _ => format!("\\u{unit:04x}"),
            }).collect();
            let html = html_escape::encode_double_quoted_attribute(&secret).into_owned();
            let bytes = secret.as_bytes().escape_ascii().to_string();
            for form in [secret.clone(), bytes, percent.replace("%20", "+"), percent, json(&secret), json(&json(&secret)), ascii, html] {
                let text = format!("before {form} after");
                prop_assert!(masker.mask(&text).ends_with(" after"));
                for masked in [masker.mask(&text), masker.mask_head(&text, cut), masker.mask_tail(&text, cut)] {
                    prop_assert!(!masked.contains(['Q', 'Z']), "{masked}");
                }
            }
        }
    }

    #[test]
    fn a_secret_is_found_in_another_case_and_in_base64() {
        let mut masker = Masker::default();
        masker.add("open-sesame");
        assert_eq!(masker.mask("OPEN-SESAME!"), "***!");
        for before in ["", "a", "ab", "ann:"] {
            let encoded = STANDARD.encode(format!("{before}open-sesame"));
            let shown = masker.mask(&encoded).replace(MASK, "").len();
            assert!(shown <= encoded.len() - 14, "{}", masker.mask(&encoded));
        }
    }

    #[test]
    fn a_field_is_known_by_its_usual_names_and_no_others() {
        let masker = Masker::default();
        for name in [
            "pass",
            "db_pass",
            "newPw",
            "X-Auth",
            "X-Session-Id",
            "JSESSIONID",
        ] {
            assert!(masker.is_secret_name(name), "{name}");
        }
        for name in ["pass_rate", "compass", "author", "auth_method", "session"] {
            assert!(!masker.is_secret_name(name), "{name}");
        }
        assert_eq!(
            masker.mask("<user>ann</user><password>abc</password>"),
            "<user>ann</user><password>***</password>"
        );
        let clause = r#"headers.set-cookie contains "HttpOnly""#;
        assert_eq!(masker.mask(clause), clause);
    }

    #[test]
    fn a_short_secret_is_masked_only_in_its_own_field() {
        let mut masker = Masker::default();
        masker.learn_field("password", "abc");
        assert_eq!(
            masker.mask(r#"{"password":"abc","note":"abc"} ?api_key=abc&monkey=abc"#),
            r#"{"password":"***","note":"abc"} ?api_key=***&monkey=abc"#
        );
    }

    #[test]
    fn codes_that_let_someone_in_are_masked_and_other_codes_are_not() {
        let masker = Masker::default();
        for (text, masked) in [
            ("/cb?code=SplxlOBeZQ&state=xyz", "/cb?code=***&state=xyz"),
            (
                "grant_type=authorization_code&code=abc",
                "grant_type=authorization_code&code=***",
            ),
            (r#"{"code":"005924"}"#, r#"{"code":"***"}"#),
            (
                r#"{"otp":5924,"mfaCode":"x","backup_codes":"y"}"#,
                r#"{"otp":***,"mfaCode":"***","backup_codes":"***"}"#,
            ),
        ] {
            assert_eq!(masker.mask(text), masked);
        }
        let plain =
            r#"{"code":"invalid_input","e":{"code":400001},"zip_code":"123456"} ?code=SUMMER24"#;
        assert_eq!(masker.mask(plain), plain);
    }

    #[test]
    fn the_password_in_an_address_is_masked() {
        let masker = Masker::default();
        assert_eq!(
            masker.mask("postgres://app:p@ss/#1@db/x and redis://:pw@cache"),
            "postgres://app:***@db/x and redis://:***@cache"
        );
        let plain = "http://localhost:80/users/ann@example.com http://[::1]:80?to=a@b";
        assert_eq!(masker.mask(plain), plain);
    }

    #[test]
    fn a_generated_value_is_no_secret() {
        let mut masker = Masker::default();
        masker.add_case_value(b"aaaaaaaaaa");
        masker.learn_field("password", "aaaaaaaaaa");
        assert_eq!(
            masker.mask(r#"{"password":"aaaaaaaaaa"}"#),
            r#"{"password":"aaaaaaaaaa"}"#
        );
    }

    #[test]
    fn headers_keep_their_scheme_and_their_cookie_names() {
        let masker = Masker::default();
        assert_eq!(
            masker.mask_header("Authorization", "Token abc", 99),
            "Token ***"
        );
        assert_eq!(masker.mask_header("Cookie", "a=1; b=2", 99), "a=***; b=***");
        assert_eq!(
            masker.mask_header("set-cookie", "a=1; Path=/", 99),
            "a=***; Path=/"
        );
        assert_eq!(
            masker.mask("Basic authentication: Basic dTpw ok, Basic dXNlcjpwdw=="),
            "Basic authentication: Basic dTpw ok, Basic ***"
        );
    }

    #[test]
    fn a_source_line_is_blanked_in_place() {
        assert_eq!(
            blank_secrets(r#"password = "é1", token = "{{ t }}""#),
            r#"password = "***", token = "{{ t }}""#
        );
        assert_eq!(
            blank_secrets("{{ jwt({'a': 'b', 'c': 1}, 'k1') | hmac('k2') }}"),
            "{{ jwt({'a': 'b', 'c': 1}, '**') | hmac('**') }}"
        );
    }
}
