//! Builds a URL from a template, keeping the exact bytes of its path and query.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use url::{Position, Url};

use crate::{
    Text,
    read::{Node, Read, Reader},
    template::Segment,
};

/// What cannot stand in a request line, or in a URL that clients leave as it is.
const UNWRITABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// Where a request goes.
#[derive(Clone, Debug)]
pub struct Address {
    /// The scheme, host and port.
    pub origin: Url,
    /// The path and query, byte for byte as they are to be sent.
    pub path: Text,
    /// What followed a `#`. Only a browser has a use for it.
    pub fragment: Option<String>,
}

/// The URLs that a step takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Schemes {
    Http,
    /// `ws` and `wss` too, which stand for `http` and `https`.
    WebSocket,
}

impl Address {
    /// The address of `url`.
    pub fn of(url: &Url) -> Self {
        let mut origin = url.clone();
        origin.set_path("/");
        origin.set_query(None);
        origin.set_fragment(None);
        let path = url[Position::BeforePath..Position::AfterQuery].into();
        Self {
            origin,
            path,
            fragment: url.fragment().map(str::to_owned),
        }
    }

    /// The address as a URL, which resolves `..` and so may differ from what is sent.
    pub fn to_url(&self) -> Url {
        let mut url = self.to_url_within(u64::MAX);
        url.set_fragment(self.fragment.as_deref());
        url
    }

    /// The same with no fragment, and with at most `bytes` of the path and query.
    pub fn to_url_within(&self, bytes: u64) -> Url {
        let path = self.path.lossy_head(bytes.try_into().unwrap_or(usize::MAX));
        // Without the dot, a path that starts with two slashes would name another host.
        let joined = self.origin.join(&["/.", &path].concat());
        let mut url = joined.unwrap_or_else(|_| self.origin.clone());
        url.set_password(None).and(url.set_username("")).ok();
        url
    }

    pub(crate) fn add_query(&mut self, query: Text) {
        if !query.is_empty() {
            let has_query = self.path.measure(&|text| text.contains('?').into(), 0) > 0;
            self.path.push(if has_query { "&" } else { "?" });
            self.path.push(query);
        }
    }

    fn build(segments: Vec<Segment>, base: Option<&Url>, schemes: Schemes) -> Result<Self, String> {
        let mut segments = segments.into_iter().peekable();
        // Up to where the path starts, an inserted value is part of the address rather than data.
        let mut head = String::new();
        let mut starts_with_value = false;
        while let Some(segment) = segments.next_if(|segment| continues_head(&head, segment)) {
            starts_with_value |= head.is_empty() && !matches!(segment, Segment::Literal(_));
            match segment {
                Segment::Literal(text) => head.push_str(&text),
                Segment::Inserted(value) | Segment::Raw(value) => {
                    head.push_str(&value.to_text().to_string())
                }
            }
        }
        let (origin, start) = split_head(&head, base, starts_with_value)?;
        let mut address = Self {
            origin: schemes.as_http(origin)?,
            path: Text::default(),
            fragment: None,
        };
        std::iter::once(Segment::Literal(start))
            .chain(segments)
            .for_each(|segment| address.append(segment));
        Ok(address)
    }

    fn append(&mut self, segment: Segment) {
        let text = match segment {
            Segment::Literal(text) => {
                let text = utf8_percent_encode(&text, UNWRITABLE).to_string();
                if let (None, Some((path, fragment))) = (&self.fragment, text.split_once('#')) {
                    self.path.push(path);
                    self.fragment = Some(fragment.to_owned());
                    return;
                }
                text.into()
            }
            Segment::Inserted(value) => value.to_text().percent_encoded(),
            Segment::Raw(value) => value.to_text(),
        };
        match &mut self.fragment {
            Some(fragment) => fragment.push_str(&text.to_string()),
            None => self.path.push(text),
        }
    }
}

impl Schemes {
    fn as_http(self, mut url: Url) -> Result<Url, String> {
        let scheme = match (url.scheme(), self) {
            ("http", _) | ("ws", Self::WebSocket) => "http",
            ("https", _) | ("wss", Self::WebSocket) => "https",
            ("ws" | "wss", _) => {
                return Err("this is a WebSocket's address; use a `websocket` step".to_owned());
            }
            (other, _) => {
                return Err(format!(
                    "fencepost does not speak {other}://; use a `run` step with a client"
                ));
            }
        };
        if url.scheme() != scheme {
            url.set_scheme(scheme).ok();
        }
        Ok(url)
    }
}

/// What follows a scheme and its `://`.
fn after_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once("://")?;
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    is_scheme.then_some(rest)
}

fn continues_head(head: &str, next: &Segment) -> bool {
    let start = |value: &crate::Value| value.to_text().lossy_head(8);
    match next {
        _ if !head.is_empty() => {
            after_scheme(head).is_some_and(|rest| !rest.contains(['/', '?', '#']))
        }
        Segment::Literal(_) => true,
        Segment::Inserted(value) => {
            after_scheme(&start(value)).is_some() || start(value).starts_with('/')
        }
        Segment::Raw(value) => after_scheme(&start(value)).is_some(),
    }
}

/// The origin that `head` means, and the start of the path.
fn split_head(
    head: &str,
    base: Option<&Url>,
    starts_with_value: bool,
) -> Result<(Url, String), String> {
    if let Some(rest) = after_scheme(head) {
        let path = rest
            .find(['/', '?', '#'])
            .map_or("", |at| rest.split_at(at).1);
        let origin = head.strip_suffix(path).unwrap_or(head);
        let origin =
            Url::parse(origin).map_err(|error| format!("`{origin}` is not an address: {error}"))?;
        return Ok((
            origin,
            format!("/{}", path.strip_prefix('/').unwrap_or(path)),
        ));
    }
    let base = base.ok_or(
        "this is a path, but the spec has no `url` under [target] and --url was not given",
    )?;
    let prefix = base.path().trim_end_matches('/');
    let path = match head.strip_prefix(prefix) {
        // A captured link, such as a Location header, already starts at the root.
        Some(rest) if starts_with_value && rest.starts_with('/') => head.to_owned(),
        _ => format!("{prefix}/{}", head.strip_prefix('/').unwrap_or(head)),
    };
    Ok((Address::of(base).origin, path))
}

impl Read for Address {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Self::read_as(Schemes::Http, node, reader)
    }
}

impl Address {
    pub(super) fn read_as(schemes: Schemes, node: &Node, reader: &mut Reader) -> Option<Self> {
        // A path that waits for a capture can be checked as far as it is written out.
        let segments = reader.segments(node);
        let is_whole = segments.is_some();
        let segments = segments.or_else(|| {
            let (start, _) = node.as_written()?.split_once('{')?;
            let path =
                after_scheme(start).map_or(start.starts_with('/'), |rest| rest.contains('/'));
            path.then(|| vec![Segment::Literal(start.to_owned())])
        })?;
        let address =
            Self::build(segments, reader.setting.url.as_ref(), schemes).and_then(|address| {
                reader
                    .setting
                    .hosts
                    .check(&address.origin)
                    .map_err(|error| error.to_string())?;
                Ok(address)
            });
        // A target that is not allowed has been reported once already.
        let is_new = |message: &String| {
            !reader
                .problems
                .iter()
                .any(|problem| problem.message == *message)
        };
        if let Some(message) = address.as_ref().err().filter(|message| is_new(message)) {
            reader.problem(node, message);
        }
        address.ok().filter(|_| is_whole)
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}{}",
            self.origin.origin().ascii_serialization(),
            self.path
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Scope, template::Template};

    #[test]
    fn no_path_leads_to_another_host_or_shows_a_password() {
        let mut address = Address::of(&Url::parse("http://ann:pw@127.0.0.1:1/").unwrap());
        for (path, expected) in [
            ("//example.com/a?b", "http://127.0.0.1:1//example.com/a?b"),
            ("/\\example.com", "http://127.0.0.1:1//example.com"),
            ("/a/../../b", "http://127.0.0.1:1/b"),
            ("/", "http://127.0.0.1:1/"),
        ] {
            address.path = path.into();
            assert_eq!(address.to_url().as_str(), expected);
        }
    }

    #[test]
    fn values_are_data_except_where_they_are_the_address() {
        let base = Url::parse("http://127.0.0.1:1/api/").unwrap();
        for (template, value, expected) in [
            (
                "/a b/{{ v }}#top",
                "../?#",
                "http://127.0.0.1:1/api/a%20b/..%2F%3F%23",
            ),
            (
                "files/{{ v | raw }}",
                "../x",
                "http://127.0.0.1:1/api/files/../x",
            ),
            ("{{ v }}", "/api/7?a=1", "http://127.0.0.1:1/api/7?a=1"),
            ("{{ v }}/7", "/nights", "http://127.0.0.1:1/api/nights/7"),
            (
                "{{ v }}/x/{{ v }}",
                "http://[::1]:2",
                "http://[::1]:2/x/http%3A%2F%2F%5B%3A%3A1%5D%3A2",
            ),
            ("http://localhost:{{ v }}?q", "3", "http://localhost:3/?q"),
        ] {
            let mut scope = Scope::default();
            scope.set("v", value.into());
            let segments = Template::new(template.to_owned()).render(&scope).unwrap();
            assert_eq!(
                Address::build(segments, Some(&base), Schemes::Http)
                    .unwrap()
                    .to_string(),
                expected
            );
        }
    }
}
