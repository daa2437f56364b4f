//! Finds known secrets in text, however the text has escaped them.

use std::{collections::HashSet, ops::Range, sync::LazyLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::Regex;

/// Text is often escaped twice, as JSON inside a URL or inside JSON.
const LAYERS_OF_ESCAPING: usize = 2;

/// A set of strings that grows one at a time and is searched for all at once.
#[derive(Debug, Default)]
pub(super) struct Needles {
    known: HashSet<String>,
    /// Tiers of doubling size, so that adding a needle rarely rebuilds more than a few.
    tiers: Vec<(Vec<String>, AhoCorasick)>,
    any_needs_escaping: bool,
}

impl Needles {
    pub fn add(&mut self, needle: &str) {
        if !self.known.insert(needle.to_owned()) {
            return;
        }
        self.any_needs_escaping |=
            needle.contains(|c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c));
        let mut needles = vec![needle.to_owned()];
        while let Some((mut older, _)) =
            self.tiers.pop_if(|(older, _)| older.len() <= needles.len())
        {
            needles.append(&mut older);
        }
        if let Ok(searcher) = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .ascii_case_insensitive(true)
            .build(&needles)
        {
            self.tiers.push((needles, searcher));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        self.find_under(
            text.as_bytes(),
            if self.any_needs_escaping {
                LAYERS_OF_ESCAPING
            } else {
                0
            },
        )
    }

    fn find_under(&self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let plain = self
            .tiers
            .iter()
            .flat_map(|(_, searcher)| searcher.find_overlapping_iter(text));
        let mut found: Vec<_> = plain.map(|hit| hit.range()).collect();
        if layers == 0 {
            return found;
        }
        for escaping in ESCAPINGS.iter().filter(|it| it.pattern.is_match(text)) {
            let (decoded, origins) = escaping.decode(text);
            let origin = |at: usize| origins.get(at).copied().unwrap_or(text.len());
            found.extend(
                self.find_under(&decoded, layers - 1)
                    .into_iter()
                    .map(|hit| origin(hit.start)..origin(hit.end)),
            );
        }
        found
    }
}

struct Escaping {
    pattern: Regex,
    unescape: fn(&str) -> Option<Vec<u8>>,
}

static ESCAPINGS: LazyLock<Vec<Escaping>> = LazyLock::new(|| {
    let percent = |escape: &str| {
        Some(percent_encoding::percent_decode_str(&escape.replace('+', " ")).collect())
    };
    let backslash = |escape: &str| match escape {
        r"\'" => Some(b"'".to_vec()),
        _ if let Some(hex) = escape.strip_prefix(r"\x") => {
            u8::from_str_radix(hex, 16).ok().map(|byte| vec![byte])
        }
        _ => serde_json::from_str::<String>(&format!("\"{escape}\""))
            .ok()
            .map(String::into_bytes),
    };
    let html = |escape: &str| {
        Some(
            html_escape::decode_html_entities(escape)
                .as_bytes()
                .to_vec(),
        )
    };
    let escapings: [(_, fn(&str) -> _); 4] = [
        ("%[[:xdigit:]]{2}", percent),
        (r"%[[:xdigit:]]{2}|\+", percent),
        (
            r#"\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|\\["'\\/bfnrt]"#,
            backslash,
        ),
        ("&#?[[:alnum:]]{1,8};", html),
    ];
    escapings
        .into_iter()
        .filter_map(|(pattern, unescape)| {
            Some(Escaping {
                pattern: Regex::new(pattern).ok()?,
                unescape,
            })
        })
        .collect()
});

impl Escaping {
    /// The text unescaped, and for each of its bytes the offset that it came from.
    fn decode(&self, text: &[u8]) -> (Vec<u8>, Vec<usize>) {
        let (mut decoded, mut origins) = (Vec::new(), Vec::new());
        let mut done = 0;
        for escape in self.pattern.find_iter(text) {
            let Some(bytes) = str::from_utf8(escape.as_bytes())
                .ok()
                .and_then(self.unescape)
            else {
                continue;
            };
            decoded.extend(text.get(done..escape.start()).unwrap_or_default());
            origins.extend((done..escape.start()).chain(bytes.iter().map(|_| escape.start())));
            decoded.extend(bytes);
            done = escape.end();
        }
        decoded.extend(text.get(done..).unwrap_or_default());
        origins.extend(done..text.len());
        (decoded, origins)
    }
}
