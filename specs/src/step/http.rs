//! The HTTP verbs.

use super::{
    Action, Address, Conventions, Driver, Reach, Variant, VerbSet,
    address::Schemes,
    credentials::{self, BASIC_KEYS, Basic},
};
use crate::{
    Phase, Text, Value, random_text,
    read::{KeySet, Node, Pairs, Read, Reader, Table, keys},
};

/// An HTTP request, with the target's defaults applied.
#[derive(Clone, Debug)]
pub struct Request {
    /// The method.
    pub method: String,
    /// Where it goes.
    pub address: Address,
    /// Its headers, `Authorization` included.
    pub headers: Vec<(String, Text)>,
    /// Its body.
    pub body: Option<Body>,
    /// What to do with a redirect.
    pub redirects: Redirects,
    /// Whose cookies it carries.
    pub session: Session,
    /// Where in the body the connection is dropped.
    pub drop_after: Option<DropAfter>,
    query: Fields,
    basic_password: Option<Text>,
}

/// Names and values, in order. A name may repeat.
pub type Fields = Vec<(Text, Text)>;

/// A request's body.
#[derive(Clone, Debug)]
pub enum Body {
    /// From `json`.
    Json(Value),
    /// From `form`.
    Form(Fields),
    /// From `body`.
    Raw(Text),
    /// From `files`, with `form` as the other fields.
    Multipart(Fields, Vec<(Text, File)>),
}

/// A file in a multipart body.
#[derive(Clone, Debug)]
pub struct File {
    /// Its name.
    pub name: Text,
    /// Its content.
    pub content: Text,
    /// Its media type, if the spec gives one.
    pub media_type: Option<String>,
}

/// How much of a body is sent before the connection is dropped.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum DropAfter {
    /// This share of it.
    Percent(f64),
    /// So many bytes.
    Bytes(u64),
}

/// What to do with a redirect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Redirects {
    /// It is the answer.
    Observe,
    /// Go where it points.
    Follow,
}

/// Steps in the same session share cookies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Session {
    /// The session of this name; the tester's own has the empty name.
    Named(String),
    /// No cookies are sent or kept.
    None,
}

pub(super) const VERBS: VerbSet = VerbSet {
    driver: Driver::Http,
    name: "http",
    verbs: &keys! { "http verbs":
        /// Sends a GET request to this path or URL.
        get: Text,
        /// Sends a POST request to this path or URL.
        post: Text,
        /// Sends a PUT request to this path or URL.
        put: Text,
        /// Sends a PATCH request to this path or URL.
        patch: Text,
        /// Sends a DELETE request to this path or URL.
        delete: Text,
        /// Sends a HEAD request to this path or URL.
        head: Text,
        /// Sends an OPTIONS request to this path or URL.
        options: Text,
        /// Sends a request with any `method` to this path or URL.
        request: Text,
    },
    options: &keys! { "http options":
        /// The method of a `request` step.
        method: Text,
        /// Closes the connection after this much of the body: "50%", or a size.
        drop_after: Any,
        /// The query's fields. A list repeats its name.
        query: Fields,
        /// The request's headers.
        headers: Fields,
        /// A bearer token, or false to send none.
        bearer: Either(&[Text, Flag]),
        /// Basic authentication: ["user", "password"], "user:password" or a table.
        basic: Either(&[OneOrMany(&Text), Table(&BASIC_KEYS)]),
        /// A JSON body.
        json: Any,
        /// A form's fields. With `files`, the other parts of a multipart body.
        form: Fields,
        /// A body that is sent as it is.
        body: Any,
        /// The files of a multipart body, by field.
        files: Named(&OneOrMany(&Table(&FILE_KEYS))),
        /// Whether to follow redirects. The default is false.
        follow: Flag,
        /// Steps with the same session share cookies. With false, none are sent.
        session: Either(&[Text, Flag]),
    },
    phase: Phase::Harmless,
    reach: Reach::TargetOnly,
    conventions: &Conventions {
        accepted: Some(200..=299),
        refused_value: &[400, 413, 414, 422, 431],
        refused_attempt: &[429],
        framings: &[
            (Variant::Chunked, &["body", "files"]),
            (Variant::Packed, &["body", "files", "json", "form"]),
        ],
    },
    read: |verb, table, reader| Some(Action::Http(Box::new(Request::read(verb, table, reader)?))),
};

impl Request {
    /// A plain GET of `url` that follows redirects.
    pub fn get(url: &url::Url) -> Self {
        Self {
            method: "GET".to_owned(),
            address: Address::of(url),
            headers: Vec::new(),
            body: None,
            redirects: Redirects::Follow,
            session: Session::None,
            drop_after: None,
            query: Fields::new(),
            basic_password: None,
        }
    }

    fn read(verb: &'static str, table: &mut Table<'_>, reader: &mut Reader) -> Option<Self> {
        let head = Self::read_head(verb, Schemes::Http, table, reader);
        let method = match verb {
            "request" => table.required("method", reader),
            verb => Some(Method(verb.to_uppercase())),
        };
        let body = body(table, reader);
        let redirects = match table.optional("follow", reader) {
            Some(true) => Redirects::Follow,
            Some(false) | None => Redirects::Observe,
        };
        let drop_after = table.optional("drop_after", reader);
        if table.has("drop_after")
            && !["json", "form", "body", "files"]
                .iter()
                .any(|key| table.has(key))
        {
            table
                .problem(
                    "drop_after",
                    "`drop_after` stops partway through a body, and this step has none",
                    reader,
                )
                .help("add `body`, `files`, `json` or `form`");
        }
        let mut request = Self {
            method: method?.0,
            body,
            redirects,
            drop_after,
            ..head?
        };
        if matches!(request.body, Some(Body::Multipart(..))) {
            request.name_boundary();
        }
        Some(request)
    }

    /// A GET with the address, headers and credentials that `table` gives.
    pub(super) fn read_head(
        verb: &'static str,
        schemes: Schemes,
        table: &mut Table<'_>,
        reader: &mut Reader,
    ) -> Option<Self> {
        let address = table
            .required_node(verb)
            .and_then(|node| Address::read_as(schemes, node, reader));
        let query = fields(table.optional("query", reader));
        let Pairs(mut headers) = table.optional("headers", reader).unwrap_or_default();
        let bearer = table.optional::<Value>("bearer", reader);
        let basic = table.optional::<Basic>("basic", reader);
        let session = table.optional("session", reader).unwrap_or_default();

        let mut address = address?;
        address.add_query(url_encoded(&query));
        let basic = basic.or(Basic::take_from(&mut address.origin));
        basic.iter().for_each(|basic| basic.add_to(&mut headers));
        let own = headers.len();
        credentials::add_defaults(&mut headers, bearer.as_ref(), &address.origin, reader);
        if table.has("files") {
            // The target's usual media type cannot be meant for an upload.
            headers
                .extract_if(own.., |(name, _)| name.eq_ignore_ascii_case("content-type"))
                .for_each(drop);
        }
        Some(Self {
            method: "GET".to_owned(),
            address,
            headers,
            body: None,
            redirects: Redirects::Observe,
            session,
            drop_after: None,
            query,
            basic_password: basic.map(|basic| basic.1),
        })
    }

    /// No server can read a multipart body under a `Content-Type` that does not name its boundary.
    fn name_boundary(&mut self) {
        let named = self
            .headers
            .iter_mut()
            .filter(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        for (_, value) in named {
            let written = value.lossy_head(1000).to_lowercase();
            if written.trim_start().starts_with("multipart/") && !written.contains("boundary=") {
                value.push(format!("; boundary=fencepost{}", random_text(24)));
            }
        }
    }

    pub(super) fn visit_fields(&self, visit: &mut dyn FnMut(&str, &Text)) {
        let form = match &self.body {
            Some(Body::Json(json)) => {
                json.visit_fields("", visit);
                &[][..]
            }
            Some(Body::Form(fields) | Body::Multipart(fields, _)) => fields,
            Some(Body::Raw(_)) | None => &[],
        };
        self.query
            .iter()
            .chain(form)
            .for_each(|(name, value)| visit(&name.lossy_head(200), value));
        self.headers
            .iter()
            .for_each(|(name, value)| visit(name, value));
        self.basic_password
            .iter()
            .for_each(|password| visit("password", password));
    }
}

/// `fields` as a query string or a form.
pub fn url_encoded(fields: &Fields) -> Text {
    let pairs = fields.iter().map(|(name, value)| {
        Text::from_iter([name.percent_encoded(), "=".into(), value.percent_encoded()])
    });
    itertools::intersperse(pairs, "&".into()).collect()
}

/// A list becomes the same name several times.
fn fields(pairs: Option<Pairs<Text, Value>>) -> Fields {
    let pairs = pairs.unwrap_or_default().0;
    pairs
        .iter()
        .flat_map(|(name, value)| {
            value
                .members()
                .map(|member| (name.clone(), member.to_text()))
        })
        .collect()
}

fn body(table: &mut Table<'_>, reader: &mut Reader) -> Option<Body> {
    let json = table.optional("json", reader).map(Body::Json);
    let raw = table.optional("body", reader).map(Body::Raw);
    let form = table
        .optional("form", reader)
        .map(|pairs| fields(Some(pairs)));
    let files = table.optional::<Pairs<Text, Vec<File>>>("files", reader);
    let multipart_or_form = if table.has("files") { "files" } else { "form" };
    if let [first, second, ..] = ["json", "body", multipart_or_form]
        .iter()
        .filter(|key| table.has(key))
        .collect::<Vec<_>>()[..]
    {
        table
            .problem(
                second,
                format!("a request has one body, and this one has both `{first}` and `{second}`"),
                reader,
            )
            .help("keep one of them");
    }
    let Some(Pairs(files)) = files else {
        return json.or(raw).or(form.map(Body::Form));
    };
    let files = files
        .into_iter()
        .flat_map(|(field, files)| files.into_iter().map(move |file| (field.clone(), file)));
    Some(Body::Multipart(form.unwrap_or_default(), files.collect()))
}

pub(super) const FILE_KEYS: KeySet = keys! { "file":
    /// The file's name. The default is upload.bin.
    name: Text,
    /// What is in it.
    content (required): Any,
    /// Its media type. The default follows from its name.
    type: Text,
};

impl Read for File {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Table::read(node, "a file", &[&FILE_KEYS], reader, |table, reader| {
            let name = table
                .optional("name", reader)
                .unwrap_or_else(|| "upload.bin".into());
            let media_type = table.optional("type", reader);
            Some(Self {
                name,
                media_type,
                content: table.required("content", reader)?,
            })
        })
    }
}

impl Default for Session {
    fn default() -> Self {
        Self::Named(String::new())
    }
}

impl Read for Session {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Some(match reader.value(node)? {
            Value::Bool(false) => Self::None,
            Value::Bool(true) => Self::default(),
            name => Self::Named(name.to_text().to_string()),
        })
    }
}

/// `"50%"`, or a size.
impl Read for DropAfter {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let written = String::read(node, reader)?;
        let Some(share) = written.trim().strip_suffix('%') else {
            return u64::read(node, reader).map(Self::Bytes);
        };
        let percent = share
            .trim()
            .parse()
            .ok()
            .filter(|it| (0.0..100.0).contains(it));
        if percent.is_none() {
            reader
                .problem(node, format!("`{written}` is not a part of the body"))
                .help(r#"write a share under 100%, such as "50%", or a size"#);
        }
        percent.map(Self::Percent)
    }
}

impl DropAfter {
    /// How many bytes of a body of `size` that is.
    pub fn of(self, size: u64) -> u64 {
        match self {
            Self::Percent(percent) => (size as f64 * percent / 100.0) as u64,
            Self::Bytes(bytes) => bytes,
        }
    }
}

/// Any token, in the case in which it is written.
struct Method(String);

impl Read for Method {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let written = String::read(node, reader)?;
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
        if written.is_empty() || !written.chars().all(is_allowed) {
            reader
                .problem(node, format!("{written:?} cannot be a method"))
                .help("a method is one word, such as PROPFIND");
            return None;
        }
        Some(Self(written))
    }
}
