//! Values that may suit a field which refuses ordinary text, going by its name and by what is said of it.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::draft::{
    document::Document,
    fill::Fill,
    names::words,
    sample::{guessed_format, literal},
    schema::{Schema, SchemaType},
};

const MOST_WORDS: usize = 6;

/// The words of a name, and the values that such a field often takes.
const BY_NAME: [(&str, &[&str]); 15] = [
    ("color colour", &["#00aabb", "00aabb"]),
    (
        "date day birthday since before after until from to due deadline",
        &["2030-01-15", "2030-01-15T12:00:00Z"],
    ),
    (
        "time at timestamp expires start end",
        &["2030-01-15T12:00:00Z", "12:00", "2030-01-15"],
    ),
    ("timezone tz zone", &["UTC"]),
    ("locale language lang", &["en", "en-US"]),
    ("currency", &["EUR"]),
    ("country", &["DE"]),
    ("phone tel mobile", &["+12025550123"]),
    ("zip postcode postal", &["12345"]),
    ("version", &["1.0.0"]),
    ("cron schedule", &["0 0 1 1 *"]),
    ("ip cidr", &["192.0.2.1", "192.0.2.0/24"]),
    ("content base64 data", &["c2FtcGxl", "{}"]),
    ("duration interval timeout", &["1h", "60"]),
    ("price amount", &["1.00"]),
];

/// Words in quotes, and lists of words such as `open, closed or all`.
static OFFERED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?-u)['"`]([\w-]{1,30})['"`]|[\w-]+(?:(?:, ?| ?\| ?|,? or )[\w-]+)+"#).ok()
});

pub(super) fn of<'d>(
    document: &'d Document,
    schema: &Schema<'d>,
    name: &str,
    error: &str,
) -> Vec<Fill> {
    let template = |source: &str| Fill::Template(source.to_owned());
    match schema.kind {
        _ if !schema.choices.is_empty() => {
            let choices = schema.choices.iter().take(MOST_WORDS);
            choices.filter_map(|it| literal(it)).collect()
        }
        SchemaType::Integer | SchemaType::Number => [0, 1, 100].map(Fill::token).into(),
        SchemaType::List => {
            let item = schema.item(document);
            let items = (item.kind != SchemaType::List).then(|| of(document, &item, name, error));
            let lists = items.into_iter().flatten().map(|it| Fill::List(vec![it]));
            lists.chain([Fill::List(Vec::new())]).collect()
        }
        SchemaType::Object | SchemaType::Boolean => Vec::new(),
        // Any other text there might be taken for a host.
        _ if ["uri", "hostname"].contains(&guessed_format(schema, name)) => Vec::new(),
        SchemaType::Text | SchemaType::Any => {
            let own = words(name);
            let suits = |(names, _): &&(&str, _)| {
                names.split(' ').any(|it| own.iter().any(|word| word == it))
            };
            let by_name = BY_NAME
                .iter()
                .filter(suits)
                .flat_map(|(_, values)| values.iter().copied());
            let examples = schema.examples.iter().filter_map(|it| it.as_str());
            let examples =
                examples.filter(|it| !it.contains("://") && !it.contains('@') && it.len() < 200);
            let offered = [error, schema.description]
                .into_iter()
                .flat_map(offered_words);
            let offered = offered.filter(|word| *word != name).take(MOST_WORDS);
            let fixed = by_name.chain(examples.take(2)).chain(offered).unique();
            let made_up = [
                "{{ stamp[-5:] }}",
                "{{ stamp | upper }}",
                "{{ (stamp * 3)[:32] }}",
                "{{ stamp }}@example.com",
                "https://example.invalid/{{ stamp }}",
            ];
            fixed.map(Fill::text).chain(made_up.map(template)).collect()
        }
    }
}

fn offered_words(text: &str) -> impl Iterator<Item = &str> {
    let found = OFFERED.iter().flat_map(move |it| it.find_iter(text));
    // The keys of a JSON error are in quotes too.
    let found = found.filter(move |it| !text.split_at(it.end()).1.starts_with(':'));
    let words = found.flat_map(|it| {
        it.as_str()
            .split(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
    });
    words.filter(|word| !word.is_empty() && *word != "or")
}
