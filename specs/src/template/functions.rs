//! The functions and filters that fencepost adds to Jinja.

use std::{fs, iter, path::Path, sync::LazyLock, time::SystemTime};

use base64::{Engine, engine::general_purpose::STANDARD};
use data_encoding::HEXLOWER;
use minijinja::{
    Environment, Error, State, UndefinedBehavior, Value as Jinja,
    value::{Kwargs, Rest, ValueKind, ValueOrKwargs},
};
use serde_json::{Map, Value as Json};

use super::{
    FUEL, TemplateContext,
    bridge::{Raw, from_jinja, invalid, to_jinja},
    forgeries,
    jwt::{self, Jwt},
    lists, random_text, signing,
};
use crate::{Text, Value};

const LONGEST_RANDOM: usize = 1 << 24;
const LARGEST_FILE: u64 = 64 << 20;
/// The most that is hashed, encoded or used as a key. A run stands still meanwhile.
const LONGEST_INPUT: u64 = 256 << 20;
/// Jinja's filters that write a list out. It counts what that costs only afterwards.
const WRITING_FILTERS: &str = "join string upper lower title capitalize trim replace urlencode pprint escape e safe indent format split lines";

type Made = Result<Jinja, Error>;

pub(super) fn add_to(jinja: &mut Environment<'_>) {
    jinja.add_filter("raw", |value: Jinja| {
        from_jinja(&value).map(|value| Jinja::from_object(Raw(value)))
    });
    jinja.add_filter("tojson", |value: Jinja| {
        from_jinja(&value).map(|value| to_jinja(&value.to_json_text().into()))
    });
    jinja.add_filter("base64", |value: Jinja| {
        text(&value).map(|text| STANDARD.encode(text.to_bytes()))
    });
    jinja.add_filter("sha256", sha256);
    jinja.add_filter("hmac", hmac);
    jinja.add_filter("letters", letters);
    for name in WRITING_FILTERS.split(' ') {
        jinja.add_filter(name, move |arguments| within_allowance(name, arguments));
    }
    jinja.add_function("random", random);
    jinja.add_function("now", now);
    jinja.add_function("file", file);
    jinja.add_function("jwt", jwt);
    jinja.add_function("resign", resign);
    jinja.add_function("totp", totp);
    jinja.add_function("forged", forged);
    jinja.add_function("odd_text", || to_jinja(&lists::odd_text()));
    jinja.add_function("odd_numbers", || to_jinja(&lists::odd_numbers()));
    jinja.add_function("odd_dates", || to_jinja(&lists::odd_dates()));
    jinja.add_function("traversal_names", || to_jinja(&lists::traversal_names()));
}

/// Jinja's own filter `name`, unless a list among its `arguments` is too large to write out.
fn within_allowance(name: &str, arguments: Rest<ValueOrKwargs>) -> Made {
    static STOCK: LazyLock<Environment<'static>> = LazyLock::new(|| {
        let mut jinja = Environment::new();
        jinja.set_fuel(Some(FUEL));
        jinja.set_undefined_behavior(UndefinedBehavior::Strict);
        jinja
    });
    let arguments = arguments.into_values();
    let is_a_list = |it: &&Jinja| {
        matches!(
            it.kind(),
            ValueKind::Seq | ValueKind::Iterable | ValueKind::Map
        )
    };
    for list in arguments.iter().filter(is_a_list) {
        from_jinja(list)?;
    }
    STOCK.empty_state().apply_filter(name, &arguments)
}

fn random(state: &State<'_, '_>, length: usize) -> Made {
    if length > LONGEST_RANDOM {
        let message = format!("random() makes at most {LONGEST_RANDOM} characters");
        return Err(invalid(message));
    }
    let text = random_text(length);
    TemplateContext::of(state)?.scope.note_random(&text);
    Ok(text.into())
}

/// `length` characters of `alphabet`, which are always the same for one `value`.
fn letters(value: &Jinja, alphabet: &str, length: usize) -> Made {
    let alphabet: Vec<_> = alphabet.chars().collect();
    if alphabet.is_empty() || length > LONGEST_RANDOM {
        let message =
            format!("letters() needs an alphabet, and makes at most {LONGEST_RANDOM} characters");
        return Err(invalid(message));
    }
    // A journalled undo must give the same text in a later release, which only a standard hash promises.
    let mut block = text(value)?;
    let bytes = iter::repeat_with(|| {
        block = signing::sha256(&block).into();
        HEXLOWER.decode(&block.to_bytes()).unwrap_or_default()
    });
    let picked = bytes
        .flatten()
        .filter_map(|byte| alphabet.get(usize::from(byte) % alphabet.len()));
    Ok(String::from_iter(picked.take(length)).into())
}

fn now() -> u64 {
    let since = SystemTime::UNIX_EPOCH.elapsed();
    since.unwrap_or_default().as_secs()
}

fn file(state: &State<'_, '_>, name: &str) -> Made {
    let unreadable = |error| invalid(format!("file() cannot read `{name}`: {error}"));
    let context = TemplateContext::of(state)?;
    let folder = context.scope.folder().map(Path::canonicalize);
    let folder = folder.ok_or_else(|| invalid("file() needs a spec's folder"))?;
    let folder = folder.map_err(unreadable)?;
    // Links and `..` are resolved first, so that neither leads out.
    let path = folder.join(name).canonicalize().map_err(unreadable)?;
    if !path.starts_with(&folder) {
        let message =
            format!("file() reads only inside the spec's folder, and `{name}` is outside");
        return Err(invalid(message));
    }
    let facts = path.metadata().map_err(unreadable)?;
    if !facts.is_file() || facts.len() > LARGEST_FILE {
        return Err(invalid(format!(
            "file() reads an ordinary file of up to {} MiB, and `{name}` is not one",
            LARGEST_FILE >> 20
        )));
    }
    let content = fs::read(path).map_err(unreadable)?;
    Ok(to_jinja(&Text::from_bytes(content).into()))
}

fn sha256(state: &State<'_, '_>, value: &Jinja) -> Made {
    let source = text(value)?;
    let digest = signing::sha256(&source);
    TemplateContext::of(state)?
        .scope
        .note_derived(&digest, &source);
    Ok(digest.into())
}

fn hmac(state: &State<'_, '_>, value: &Jinja, key: &Jinja) -> Made {
    let key = read_key(state, key)?;
    secret(state, signing::hmac_sha256(&key, &text(value)?))
}

fn totp(state: &State<'_, '_>, key: &Jinja) -> Made {
    let key = read_key(state, key)?;
    secret(state, signing::totp(&key, now())?)
}

fn jwt(
    state: &State<'_, '_>,
    claims: &Jinja,
    key: &Jinja,
    algorithm: Option<&str>,
    options: Kwargs,
) -> Made {
    let key = read_key(state, key)?;
    let claims @ Value::Map(_) = from_jinja(claims)? else {
        return Err(invalid(
            "jwt() takes a table of claims, as in jwt({'sub': 'ann'}, key)",
        ));
    };
    let algorithm = algorithm.or(options.get("alg")?).unwrap_or("HS256");
    let mut header = Map::from_iter([
        ("alg".into(), algorithm.into()),
        ("typ".into(), "JWT".into()),
    ]);
    if let Some(id) = options.get::<Option<String>>("kid")? {
        header.insert("kid".into(), id.into());
    }
    options.assert_all_used()?;
    let claims = within_input(claims.to_json_text())?.to_bytes();
    let header = jwt::encode(Json::from(header).to_string());
    secret(state, jwt::signed(&header, &claims, algorithm, &key)?)
}

fn resign(state: &State<'_, '_>, credentials: &str, key: &Jinja, changes: Kwargs) -> Made {
    let key = read_key(state, key)?;
    let (scheme, token) = jwt::split_scheme(credentials);
    let token =
        Jwt::parse(token).ok_or_else(|| invalid("resign() takes a JWT, and this is not one"))?;
    let Value::Map(mut claims) = Value::from(&Json::from(token.claims.clone())) else {
        return Err(invalid("resign() takes a JWT with claims"));
    };
    for name in changes.args() {
        let value = from_jinja(&changes.peek::<Jinja>(name)?)?;
        std::sync::Arc::make_mut(&mut claims).insert(name.to_owned(), value);
    }
    let claims = within_input(Value::Map(claims).to_json_text())?.to_bytes();
    let token = jwt::signed(token.encoded_header, &claims, token.algorithm(), &key)?;
    secret(state, token).map(|token| format!("{scheme}{token}").into())
}

/// A forgery gives the real token away, so both are secret, whatever a filter makes of the list.
fn forged(state: &State<'_, '_>, credentials: String) -> Made {
    let forgeries = forgeries::forged(&credentials);
    let scope = &TemplateContext::of(state)?.scope;
    let texts = forgeries.members().map(|it| it.to_text().to_string());
    (texts.chain([credentials])).for_each(|it| scope.note_secret(jwt::split_scheme(&it).1));
    Ok(to_jinja(&forgeries))
}

fn read_key(state: &State<'_, '_>, key: &Jinja) -> Result<Vec<u8>, Error> {
    let key = text(key)?.to_bytes();
    let scope = &TemplateContext::of(state)?.scope;
    scope.note_secret(&String::from_utf8_lossy(&key));
    Ok(key)
}

fn secret(state: &State<'_, '_>, text: String) -> Made {
    TemplateContext::of(state)?.scope.note_secret(&text);
    Ok(text.into())
}

fn text(value: &Jinja) -> Result<Text, Error> {
    within_input(from_jinja(value)?.to_text())
}

fn within_input(text: Text) -> Result<Text, Error> {
    if text.len() > LONGEST_INPUT {
        let most = LONGEST_INPUT >> 20;
        return Err(invalid(format!(
            "at most {most} MiB can be hashed, signed or encoded"
        )));
    }
    Ok(text)
}
