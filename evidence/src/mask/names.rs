//! Tells secrets by the name that they stand under.

use std::{ops::Range, sync::LazyLock};

use base64::{Engine, engine::general_purpose::STANDARD};
use heck::ToSnakeCase;
use regex::Regex;

/// Whether `name` says password, token, secret or key.
pub(super) fn says_secret(name: &str) -> bool {
    const ANYWHERE: &[&str] = &[
        "password",
        "passwd",
        "passphrase",
        "token",
        "secret",
        "apikey",
        "accesskey",
        "privatekey",
        "sessionid",
        "session_id",
        "passcode",
        "code_verifier",
    ];
    const WORDS: &[&str] = &["key", "keys", "pw", "pwd", "jwt", "authorization", "cookie"];
    /// The words before `code` that make it a secret.
    const CODES: &[&str] = &[
        "auth",
        "oauth",
        "device",
        "verification",
        "confirmation",
        "recovery",
        "backup",
        "reset",
        "login",
        "sms",
        "mfa",
        "2fa",
        "factor",
        "time",
        "otp",
        "totp",
    ];
    /// `pass_rate` and `auth_method` are no secrets, so these count only at a name's end.
    const ENDINGS: &[&str] = &[
        "_pass",
        "_otp",
        "_totp",
        "_hotp",
        "_pin",
        "_x_auth",
        "_x_authentication",
    ];
    /// `token_type`, `password_min_length` and `KeyError` are about a secret, and are not one.
    const ABOUT: &[&str] = &[
        "type",
        "length",
        "count",
        "expires",
        "expiry",
        "ttl",
        "url",
        "error",
        "exception",
    ];
    if !HINT.as_ref().is_some_and(|hint| hint.is_match(name)) {
        return false;
    }
    let name = name.to_snake_case();
    let is_about = name
        .rsplit('_')
        .next()
        .is_some_and(|last| ABOUT.contains(&last));
    !is_about
        && (ANYWHERE.iter().any(|word| name.contains(word))
            || name.split('_').any(|word| WORDS.contains(&word))
            || (name.trim_end_matches('s').strip_suffix("code")).is_some_and(|start| {
                CODES.contains(&start.trim_end_matches('_').rsplit('_').next().unwrap_or(""))
            })
            || ENDINGS.iter().any(|end| format!("_{name}").ends_with(end)))
}

/// Whether `value`, which stands under the bare name `code` in `text`, lets someone in. Most such
/// fields name an error, a country or a coupon, so its form decides, or OAuth's fields beside it.
pub(super) fn is_issued_code(name: &str, value: &str, text: &str) -> bool {
    const OAUTH: &[&str] = &["state=", "grant_type", "redirect_uri", "client_id"];
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let is_one_time = (6..=8).contains(&value.len()) && value.bytes().all(|it| it.is_ascii_digit());
    let is_random = has(u8::is_ascii_digit)
        && (value.len() >= 20 || value.len() >= 8 && has(u8::is_ascii_lowercase));
    name.eq_ignore_ascii_case("code")
        && (is_one_time || is_random || OAUTH.iter().any(|field| text.contains(field)))
}

/// Matches any text that could hold a secret's name, so that most text needs no closer look.
pub(super) static HINT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?i-u)pass|token|secret|key|pw|jwt|auth|session|cookie|basic |bearer |eyJ|code(?:s|_?v|\b)|otp|pin\b|://[!-~]*:[!-~]*@").ok()
});

/// `"name": "value"`, `name = "value"`, `name=value`, an HTML input, an XML element and the like.
static FIELDS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        r#"(?<name>[A-Za-z0-9_.\[\]-]+)["']?[ \t]*[:=][ \t]*"(?<value>(?:[^"\\\n]|\\.)*)"#,
        r#"(?<name>[A-Za-z0-9_.\[\]-]+)["']?[ \t]*[:=][ \t]*'(?<value>[^'\n]*)"#,
        r#""(?<name>[A-Za-z0-9_.-]+)"[ \t]*:[ \t]*(?<value>-?[0-9]+)"#,
        r#"(?<name>[A-Za-z0-9_.%\[\]-]+)=(?<value>[^&?;, \t\r\n"'<>]+)"#,
        r#"name=["'](?<name>[^"']+)["'][^<>]*? (?:value|content)=["'](?<value>[^"']*)"#,
        r"<(?<name>[A-Za-z0-9_.:-]+)>(?<value>[^<\s]+)</",
        r#"--(?<name>[A-Za-z0-9-]+) (?<value>[^ \t\r\n"'-][^ \t\r\n"']*)"#,
        r#"(?<name>[A-Za-z0-9_.-]+)["'\]]* (?:is|(?<part>contains|lacks)) "(?<value>(?:[^"\\\n]|\\.)*)"#,
        r#"; name="(?<name>[^"]+)"\r\n\r\n(?<value>[^\r]*)"#,
    ];
    patterns
        .into_iter()
        .filter_map(|pattern| Regex::new(pattern).ok())
        .collect()
});

static CREDENTIALS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("(?i-u)(basic|bearer) ([a-z0-9._~+/=-]{6,})").ok());

/// The password in an address such as `postgres://app:password@db`, which may hold any sign.
static USER_INFO: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"://[^\s/:@"'<>\[]*:(?:[0-9]*[/?#]|([^\s"'<>]{1,200})@)"#).ok());

/// A signed JWT, which is a secret under any name.
static JWT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?-u)eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+").ok());

/// Where `text` has the value of a field that `is_secret`, a code, credentials or a JWT.
pub(super) fn secret_fields(text: &str, is_secret: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let fields = FIELDS.iter().flat_map(|field| field.captures_iter(text));
    let fields = fields
        .filter(|field| {
            // In JSON, a code that is a number is an error's.
            let is_text = !field[0].starts_with('"');
            is_secret(&field["name"])
                || is_text && is_issued_code(&field["name"], &field["value"], text)
        })
        // The parts of a cookie that a clause asks about are its name and its attributes.
        .filter(|field| {
            field.name("part").is_none() || !field["name"].to_lowercase().ends_with("set-cookie")
        })
        .filter_map(|field| field.name("value"));
    let credentials = CREDENTIALS
        .iter()
        .flat_map(|regex| regex.captures_iter(text))
        .filter_map(|found| {
            let token = found.get(2)?;
            // "Basic authentication" and "bearer tokens" are prose.
            let is_credential = basic_password(token.as_str()).is_some()
                || token.as_str().contains(|c: char| c.is_ascii_digit());
            is_credential.then_some(token)
        });
    fields
        .chain(credentials)
        .chain((USER_INFO.iter().flat_map(|it| it.captures_iter(text))).filter_map(|it| it.get(1)))
        .chain(JWT.iter().flat_map(|jwt| jwt.find_iter(text)))
        .map(|value| value.range())
        .filter(|range| !range.is_empty())
        .collect()
}

/// The password in the credentials of Basic authentication.
pub(super) fn basic_password(credentials: &str) -> Option<String> {
    let pair = String::from_utf8(STANDARD.decode(credentials).ok()?).ok()?;
    pair.split_once(':')
        .map(|(_, password)| password.to_owned())
}

/// `source` with asterisks over each secret that is written out in it, and every offset kept.
pub fn blank_secrets(source: &str) -> String {
    static AUTH: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let basic = r#"basic *= *(?:\[ *"[^"]*" *, *"|"[^":]*:)([^"]*)"#;
        let key = r#"\b(?:hmac\(|totp\(|(?:jwt|resign)\((?:\{.*?\}|[^,{]*),) *\\?["']([^"'\\]*)"#;
        Regex::new(&format!("{basic}|{key}")).ok()
    });
    static LISTED: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"secrets *= *\[[^\]]*\]").ok());
    let listed = LISTED
        .as_ref()
        .and_then(|list| list.find(source))
        .map_or("", |list| list.as_str());
    let is_secret = |name: &str| {
        says_secret(name) || name == "bearer" || listed.split(['"', '\'']).any(|word| word == name)
    };
    let passwords = AUTH
        .iter()
        .flat_map(|regex| regex.captures_iter(source))
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.range()));
    let mut blanked = source.to_owned();
    for range in secret_fields(source, is_secret)
        .into_iter()
        .chain(passwords)
    {
        if source
            .get(range.clone())
            .is_some_and(|value| !value.contains("{{"))
        {
            blanked.replace_range(range.clone(), &"*".repeat(range.len()));
        }
    }
    blanked
}
