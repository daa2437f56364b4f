//! Fills templates so that text from a spec or a target stays text.

use std::borrow::Cow;

use minijinja::{Environment, Error, escape_formatter, syntax::SyntaxConfig, value::Serde};
use serde::Serialize;

/// `text` with an escape such as `\u{1b}` for each character that would act instead of showing:
/// controls other than line breaks and tabs, marks that reorder text, and what XML forbids.
pub fn visible(text: &str) -> Cow<'_, str> {
    let acts = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::new();
    for c in text.replace("\r\n", "\n").chars() {
        if acts(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// Fills `template`, whose `name` ends in `.html` or `.xml` and so turns escaping on.
pub(super) fn fill(name: &str, template: &str, context: impl Serialize) -> Result<String, Error> {
    let mut jinja = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    syntax.trim_blocks(true).lstrip_blocks(true);
    jinja.set_syntax(syntax.keep_trailing_newline(true).build()?);
    jinja.set_formatter(|out, state, value| {
        // A JSON number that keeps its digits is serialised as a table of them.
        let digits = value.get_attr("$serde_json::private::Number").ok();
        let value = digits
            .as_ref()
            .filter(|it| !it.is_undefined())
            .unwrap_or(value);
        match value.as_str().filter(|_| !value.is_safe()).map(visible) {
            Some(Cow::Owned(shown)) => escape_formatter(out, state, &shown.into()),
            _ => escape_formatter(out, state, value),
        }
    });
    jinja.render_named_str(name, template, Serde(context))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_comes_out_as_its_digits() {
        let context: serde_json::Value = r#"{ "size": 18446744073709551616.5 }"#.parse().unwrap();
        assert_eq!(
            fill("a.html", "{{ size }}", context).unwrap(),
            "18446744073709551616.5"
        );
    }

    #[test]
    fn markup_and_controls_come_out_as_text() {
        let context = serde_json::json!({ "text": "<b>\0\u{1b}\u{202e}\u{ffff}\r\né\"" });
        assert_eq!(
            fill("a.xml", "{{ text }}", context).unwrap(),
            "&lt;b&gt;\\u{0}\\u{1b}\\u{202e}\\u{ffff}\né&quot;"
        );
    }
}
