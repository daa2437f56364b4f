//! Hints for the mistakes that people often make in a spec.

use regex::Regex;

use super::{Node, Problem, Reader};

/// A pattern in a line that is not valid TOML, and what to do about it. Quoted text has been emptied first.
const SYNTAX: &[(&str, &str)] = &[
    ("^```", "remove the ``` lines around the spec"),
    (
        "\r",
        "lines end in a bare carriage return; save the file with LF or CRLF",
    ),
    ("[“”„‘’]", "this line has curly quotes; use straight ones"),
    (
        r"[\u{a0}\u{2000}-\u{200d}\u{202f}\u{3000}\u{feff}]",
        "this line has a non-breaking or invisible space; type it again",
    ),
    (
        r"\{\{",
        r#"a template is text, so put it in quotes: "{{ value }}""#,
    ),
    (
        r"=\s*-?\d{1,3}(,\d{3})+\b",
        "write the number without commas, as in 5000 or 5_000",
    ),
    (
        r#"(^|[{,])\s*(""|[\w-]+)\s*:"#,
        r#"TOML has `=` where JSON has a colon: write { notes = "…" }, not { "notes": "…" }"#,
    ),
    (
        r"=\s*(True|False|TRUE|FALSE)\b",
        "write true and false in lower case",
    ),
    (
        r"=\s*(null|None)\b",
        r#"TOML has no null; write "{{ none }}" to send one"#,
    ),
    (
        r"=\s*\d+(\.\d+)?\s*[a-zA-Z]+\s*($|[,}#])",
        r#"a number with a unit goes in quotes, as in "200 MB" or "5s""#,
    ),
    (
        r"=\s*[a-zA-Z/$]",
        r#"text goes in quotes, as in unit = "chars""#,
    ),
];

/// The keys that other tools and other tables use, the key that is wanted here instead, and a hint.
const OTHER_WORDS: &[(&[&str], &str, &str)] = &[
    (
        &["expect", "status"],
        "accepted",
        "this probe sends values on both sides of the promise, so it has two expectations: write the answer to a good \
         value in `accepted`, and to a bad one in `refused`",
    ),
    (
        &["expect", "status", "accepted"],
        "allowed",
        "write the answer to an attempt within the budget in `allowed`, and to one past it in `refused`",
    ),
    (
        &["get", "post", "put", "patch", "delete", "url", "method"],
        "send",
        r#"the request goes in `send`, as in send = { post = "/path" }"#,
    ),
    (
        &["status", "contains"],
        "expect",
        "it goes inside `expect`, as in expect = { status = 200 }",
    ),
    (
        &["data", "payload"],
        "json",
        "a body goes in `json`, `form` or `body`",
    ),
    (&["params"], "query", "query parameters go in `query`"),
    (
        &["token", "auth", "authorization"],
        "bearer",
        "a token goes in `bearer`",
    ),
    (
        &["base_url", "host", "address"],
        "url",
        "the target's address goes in `url`",
    ),
];

/// What to do about `line`, which is not valid TOML.
pub(super) fn in_syntax(line: &str) -> Option<&'static str> {
    let quoted = Regex::new(r#""([^"\\]|\\.)*"|'[^']*'"#).ok()?;
    let bare = quoted.replace_all(line, r#""""#);
    let bare = bare.split('#').next().unwrap_or_default();
    let mut hints = SYNTAX.iter();
    let found = hints.find(|(pattern, _)| Regex::new(pattern).is_ok_and(|it| it.is_match(bare)));
    let backslash =
        "between double quotes a backslash starts an escape; use single quotes to keep it as it is";
    found
        .map(|(_, hint)| *hint)
        .or(line.contains('\\').then_some(backslash))
}

/// What to do about the unknown key `written`, in a table that takes the `valid` ones.
pub(super) fn in_key(written: &str, valid: &[&str]) -> Option<&'static str> {
    let mut hints = OTHER_WORDS.iter();
    let found = hints.find(|(words, wanted, _)| words.contains(&written) && valid.contains(wanted));
    found.map(|(.., hint)| *hint)
}

/// How to write `step`, if it has no verb because it names its method and address as other tools do.
pub(crate) fn in_request(step: &Node) -> Option<String> {
    let written = |key| step.get(key).and_then(Node::as_written);
    let address = ["url", "path", "uri", "endpoint"]
        .into_iter()
        .find_map(written);
    let method = written("method");
    address.or(method)?;
    let verb = method.unwrap_or("get").to_lowercase();
    // A whole URL may hold a password.
    let path = address.filter(|it| it.starts_with('/')).unwrap_or("/path");
    Some(format!(
        "the method is the key, and the address is its value: write {verb} = {path:?}"
    ))
}

/// Warns if the `bearer` of `table` has the scheme in it. That is no error, as a spec may send it on purpose.
pub(crate) fn check_bearer(table: &Node, reader: &mut Reader) {
    let Some(bearer) = table.get("bearer") else {
        return;
    };
    let reported = reader.problems.len();
    let value = reader.value(bearer).map(|value| value.to_text().head(7));
    reader.problems.truncate(reported);
    let start = value.as_deref().or(bearer.as_written().map(str::as_bytes));
    if start
        .and_then(|it| it.get(..7))
        .is_some_and(|it| it.eq_ignore_ascii_case(b"bearer "))
    {
        let message = "`bearer` starts with \"Bearer\", so the header will say \"Bearer Bearer …\"";
        (reader
            .warnings
            .push_mut(Problem::new(&bearer.location, message)))
        .help("give the token alone; fencepost adds the word");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_slip_in_syntax_gets_its_own_hint() {
        for (line, hint) in [
            (
                "send = { post = '/a', json = { notes = {{ value }} } }",
                "put it in quotes",
            ),
            ("max = 5,000", "without commas"),
            (r#"json = { "notes": "{{ value }}" }"#, "colon"),
            (r#"  "notes": 1,"#, "colon"),
            ("name: notes", "colon"),
            ("race = True", "lower case"),
            ("json = { a = null }", "no null"),
            ("max = 200MB # uploads", "with a unit"),
            ("unit = chars", "text goes in quotes"),
            ("url = http://127.0.0.1", "text goes in quotes"),
            (r#"matches = "\d+""#, "backslash"),
        ] {
            let given = in_syntax(line).unwrap_or_default();
            assert!(given.contains(hint), "{line}: {given}");
        }
    }

    #[test]
    fn text_in_quotes_or_in_a_comment_is_no_slip() {
        assert_eq!(in_syntax(r#"a = "{{ b }}, c: = 5,000" = # d = e"#), None);
    }
}
