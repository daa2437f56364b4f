//! Builds JavaScript from a template, in which an inserted value is data and never code.

use crate::{
    Text, Value,
    read::{Node, Read, Reader},
    template::Segment,
};

/// The most that one value may add to a script.
const LONGEST_VALUE: u64 = 8 << 20;

pub(super) struct Script(pub String);

impl Read for Script {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let segments = reader.segments(node)?;
        build(segments, node.as_written().unwrap_or_default())
            .map(Self)
            .map_err(|message| reader.problem(node, message))
            .ok()
    }
}

fn build(segments: Vec<Segment>, template: &str) -> Result<String, String> {
    // A script that is nothing but a variable is the author's code, kept in that variable.
    if let [Segment::Inserted(code)] = &segments[..] {
        return within_limit(code.to_text());
    }
    let (mut script, mut quote) = (String::new(), None);
    for segment in segments {
        script += &match segment {
            Segment::Literal(code) => {
                quote = quote_after(&code, quote);
                code
            }
            Segment::Raw(code) => within_limit(code.to_text())?,
            Segment::Inserted(value) if quote.is_some() => {
                let json = within_limit(value.to_text().json_quoted())?;
                inert(
                    json.get(1..json.len().saturating_sub(1))
                        .unwrap_or_default(),
                )
            }
            Segment::Inserted(value) => literal(&value, template)?,
        };
    }
    Ok(script)
}

fn literal(value: &Value, template: &str) -> Result<String, String> {
    if let Value::Text(text) = value
        && template.contains("tojson")
    {
        let text = within_limit(text.clone())?;
        if serde_json::from_str::<serde_json::Value>(&text).is_ok() {
            return Ok(text);
        }
    }
    within_limit(value.to_json_text())
}

fn within_limit(text: Text) -> Result<String, String> {
    if text.len() > LONGEST_VALUE {
        return Err(format!(
            "a value in a script can take up to {} MiB",
            LONGEST_VALUE >> 20
        ));
    }
    Ok(text.to_string())
}

/// The inside of a JSON string, made fit for any of JavaScript's quotes.
fn inert(json: &str) -> String {
    json.replace('\'', r"\u0027")
        .replace('`', r"\u0060")
        .replace('$', r"\u0024")
}

/// The quote that is open after `code`, given the one that was open before it.
fn quote_after(code: &str, mut open: Option<char>) -> Option<char> {
    let mut characters = code.chars().peekable();
    while let Some(character) = characters.next() {
        match (open, character) {
            (_, '\\') => _ = characters.next(),
            (None, '/') if characters.peek() == Some(&'/') => {
                _ = characters.find(|next| *next == '\n')
            }
            (None, '\'' | '"' | '`') => open = Some(character),
            (Some(quote), _) if quote == character => open = None,
            _ => {}
        }
    }
    open
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Scope, template::Template};

    #[test]
    fn a_value_is_data_inside_quotes_and_out() {
        for (template, expected) in [
            ("f('{{ v }}')", r#"f('a\u0027\"\\\n')"#),
            ("f({{ v }})", r#"f("a'\"\\\n")"#),
            ("f({{ v | tojson }})", r#"f("a'\"\\\n")"#),
            (
                "// it's\nf('\\'', {{ v }})",
                "// it's\nf('\\'', \"a'\\\"\\\\\\n\")",
            ),
            ("'x'.repeat({{ 2 + 3 }})", "'x'.repeat(5)"),
            ("f({{ '1, 2' | raw }})", "f(1, 2)"),
            ("{{ 'f()' }}", "f()"),
        ] {
            let mut scope = Scope::default();
            scope.set("v", "a'\"\\\n".into());
            let segments = Template::new(template.to_owned()).render(&scope).unwrap();
            assert_eq!(build(segments, template).unwrap(), expected);
        }
    }
}
