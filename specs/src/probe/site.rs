//! `[[site]]`: every page of a website is whole.

use percent_encoding::percent_decode_str;
use regex::Regex;
use url::{Position, Url};

use super::{Kind, Phase, Prelude, Promise};
use crate::{
    Address, Device, Driver,
    read::{KeySet, Node, Read, Reader, Table, Word, keys},
};

const USUAL_PAGES: u64 = 50;
const MOST_PAGES: u64 = 10_000;

/// A promise about all the pages that links lead to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Site {
    /// The first page.
    pub from: Url,
    /// The most pages to visit.
    pub pages: usize,
    /// What is never requested.
    pub avoid: Vec<UrlPattern>,
    /// What each page is shown on. There is at least one.
    pub devices: Vec<Device>,
    /// What is claimed of each page. There is at least one.
    pub checks: Vec<SiteCheck>,
}

/// Something that a sweep looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SiteCheck {
    /// Links and their fragments lead somewhere.
    Links,
    /// No header covers the target of a fragment.
    Anchors,
    /// Nothing throws, and nothing fails to load.
    Console,
    /// No page scrolls sideways.
    Overflow,
    /// No button, label or heading is cut off.
    Clipped,
    /// A made-up path answers 404.
    NotFound,
}

/// A path or a URL, in which `*` stands for anything.
#[derive(Clone, Debug)]
pub struct UrlPattern {
    regex: Regex,
    /// The path of the target's `url`, which a spec leaves out of its own paths.
    prefix: String,
}

const KEYS: KeySet = keys! { "site":
    /// The first page. The default is /.
    from: Text,
    /// The most pages to visit. The default is 50.
    pages: Number,
    /// Paths that are never requested. A * stands for anything.
    avoid: OneOrMany(&Text),
    /// What each page is shown on. The default is both.
    devices: OneOrMany(&Choice(Device::words)),
    /// The claims to leave out.
    skip: OneOrMany(&Choice(SiteCheck::words)),
};

pub(super) const KIND: Kind = Kind {
    about: "Every page of a website is whole.",
    keys: &KEYS,
    phase: Phase::Harmless,
    case_names: &[],
    read,
};

fn read(table: &mut Table<'_>, _: &Prelude, reader: &mut Reader) -> Option<Promise> {
    reader.uses.drivers.extend([Driver::Browser, Driver::Http]);
    let root = Node::literal("/", table.node.location.clone());
    let from = Address::read(table.node("from").unwrap_or(&root), reader);
    let pages = table.optional("pages", reader).unwrap_or(USUAL_PAGES);
    if !(1..=MOST_PAGES).contains(&pages) {
        table.problem(
            "pages",
            format!("`pages` must be from 1 to {MOST_PAGES}"),
            reader,
        );
    }
    let avoid = table.optional("avoid", reader).unwrap_or_default();
    let asked: Option<Vec<Device>> = table.optional("devices", reader);
    let devices = those(|device| asked.as_ref().is_none_or(|asked| asked.contains(device)));
    if devices.is_empty() {
        table.problem(
            "devices",
            "`devices` is empty, so no page would be shown",
            reader,
        );
    }
    let skipped: Vec<SiteCheck> = table.optional("skip", reader).unwrap_or_default();
    let checks = those(|check| !skipped.contains(check));
    if checks.is_empty() {
        table.problem("skip", "`skip` leaves no claim to test", reader);
    }
    let site = Site {
        from: from?.to_url(),
        pages: pages.min(MOST_PAGES) as usize,
        avoid,
        devices,
        checks,
    };
    if site.avoids(&site.from) {
        table.problem(
            "avoid",
            "`avoid` matches `from`, so the sweep could not start",
            reader,
        );
    }
    Some(Promise::Site(Box::new(site)))
}

fn those<T: Word>(is_wanted: impl Fn(&T) -> bool) -> Vec<T> {
    T::WORDS
        .iter()
        .map(|(_, it)| *it)
        .filter(is_wanted)
        .collect()
}

impl Site {
    /// Whether `url` must not be requested.
    pub fn avoids(&self, url: &Url) -> bool {
        self.avoid.iter().any(|pattern| pattern.matches(url))
    }
}

impl UrlPattern {
    fn new(written: &str, prefix: &str) -> Result<Self, String> {
        if !written.starts_with(['/', '*']) && !written.contains("://") {
            return Err(format!(
                "`{written}` would match no address; start it with / or *"
            ));
        }
        let decoded = percent_decode_str(written).decode_utf8_lossy();
        let parts = decoded.trim_end_matches('/').split('*').map(regex::escape);
        // Many servers take a path with or without its last slash.
        let regex = Regex::new(&format!("(?s)^{}/?$", itertools::join(parts, ".*")));
        Ok(Self {
            regex: regex.map_err(|_| "this pattern is too long")?,
            prefix: prefix.trim_end_matches('/').to_owned(),
        })
    }

    fn matches(&self, url: &Url) -> bool {
        let forms = [Position::AfterPath, Position::AfterQuery]
            .into_iter()
            .flat_map(|end| {
                let path = &url[Position::BeforePath..end];
                [
                    &url[..end],
                    path,
                    path.strip_prefix(&self.prefix).unwrap_or(path),
                ]
            });
        forms
            .map(|form| percent_decode_str(form).decode_utf8_lossy())
            .any(|form| self.regex.is_match(&form))
    }
}

impl Read for UrlPattern {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let written = String::read(node, reader)?;
        let prefix = reader.setting.url.as_ref().map_or("", Url::path);
        let pattern = Self::new(written.trim(), prefix);
        pattern
            .map_err(|message| reader.problem(node, message))
            .ok()
    }
}

impl Word for SiteCheck {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("links", Self::Links),
        ("anchors", Self::Anchors),
        ("console", Self::Console),
        ("overflow", Self::Overflow),
        ("clipped", Self::Clipped),
        ("not-found", Self::NotFound),
    ];
}

impl SiteCheck {
    /// The id of its claim.
    pub fn id(self) -> &'static str {
        self.word()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_each_way_to_write_its_address() {
        for (pattern, address, matches) in [
            ("/logout*", "/logout", true),
            ("/logout*", "/logout/all?next=/", true),
            ("/logout", "/logout/?next=/", true),
            ("/logout", "/%6Cogout", true),
            ("/logout", "/app/logout", true),
            ("/logout", "/logouts", false),
            ("/logout*", "/help/logout", false),
            ("*/delete/", "/items/3/delete", true),
            ("*?action=drop*", "/wiki?action=drop&id=1", true),
            ("/a?b", "/axb", false),
            ("/café", "/caf%C3%A9", true),
            ("http://127.0.0.1:1/out*", "/out/side", true),
        ] {
            let url = Url::parse(&format!("http://127.0.0.1:1{address}")).unwrap();
            let found = UrlPattern::new(pattern, "/app/").unwrap().matches(&url);
            assert_eq!(found, matches, "{pattern} {address}");
        }
        assert!(UrlPattern::new("logout", "").is_err());
    }
}
