//! Puts together the script that runs inside a page. It is the same in every browser.

use fencepost_specs::Locator;
use serde::Deserialize;
use serde_json::{Value as Json, json};

const FOR_STEPS: &str = concat!(
    include_str!("script/watch.js"),
    include_str!("script/find.js"),
    include_str!("script/layout.js"),
    include_str!("script/fields.js"),
    include_str!("script/verbs.js"),
);
const FOR_SWEEPS: &str = include_str!("script/sweep.js");
const SWEEP_VERBS: &[&str] = &[
    "restrain",
    "linger",
    "survey",
    "jump",
    "landing",
    "plant",
    "plantWideElement",
    "plantDesktopWidth",
    "mark",
];

/// A locator prints as the spec wrote it. No protocol carries half a surrogate pair.
const DISPATCH: &str = r#"
const printable = (it) => (it?.written === undefined ? it : { ...it, toString: () => it.written });
const mend = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
return JSON.stringify([await verbs[verb](...args.map(printable)), location.href], mend);
"#;

/// Where the script keeps what it knows of a page.
pub(super) const STATE: &str = r#"window[Symbol.for("fencepost")]"#;

/// What the script says to a call.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ScriptReply<T> {
    Done(T),
    Waiting(String),
    #[serde(rename = "behind")]
    InBackground(()),
    Impossible(String),
}

/// An expression that calls `verb`, and gives its reply and the page's address. `arguments` is JavaScript for a list.
pub(super) fn call(verb: &str, arguments: &str) -> String {
    let more = if SWEEP_VERBS.contains(&verb) {
        FOR_SWEEPS
    } else {
        ""
    };
    format!("(async (verb, args) => {{\n{FOR_STEPS}{more}{DISPATCH}}})(\"{verb}\", {arguments})")
}

/// `locator` as an argument.
pub(super) fn argument(locator: &Locator) -> Json {
    let written = locator.to_string();
    match locator {
        Locator::Css(css) => json!({ "written": written, "css": css }),
        Locator::Text(text) => json!({ "written": written, "text": text }),
        Locator::Label(label) => json!({ "written": written, "label": label }),
        _ => json!({ "written": written }),
    }
}
