//! The HTTP verbs.

use base64::{Engine, engine::general_purpose::STANDARD};

use super::{Action, Address, Conventions, Driver, Reach, Variant, VerbSet};
use crate::{
    Phase, Text, Value,
    read::{Content, KeySet, Node, Pairs, Read, Reader, Table, keys},
    template,
};

/// An HTTP request, with the target's defaults applied.
#[derive(Clone, Debug)]
pub struct Request {
    /// The method, in capitals.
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
    },
    options: &keys! { "http options":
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
            query: Fields::new(),
            basic_password: None,
        }
    }

    fn read(verb: &'static str, table: &mut Table<'_>, reader: &mut Reader) -> Option<Self> {
        let address = table.required::<Address>(verb, reader);
        let query = fields(table.optional("query", reader));
        let Pairs(mut headers) = table.optional("headers", reader).unwrap_or_default();
        let bearer = table.optional::<Value>("bearer", reader);
        let basic = table.optional::<Basic>("basic", reader);
        let body = body(table, reader);
        let follow = table.optional("follow", reader).unwrap_or(false);
        let session = table.optional("session", reader).unwrap_or_default();

        let mut address = address?;
        address.add_query(url_encoded(&query));
        if let Some(Basic(user, password)) = &basic {
            let pair = Text::from_iter([user.clone(), ":".into(), password.clone()]);
            add_missing(
                &mut headers,
                "Authorization",
                format!("Basic {}", STANDARD.encode(pair.to_bytes())).into(),
            );
        }
        // The target's credentials are for the target, not for whatever else a step addresses.
        let setting = std::sync::Arc::clone(&reader.setting);
        let is_target = setting
            .url
            .as_ref()
            .is_none_or(|url| url.origin() == address.origin.origin());
        let default = |key: &str| setting.defaults.get(key).filter(|_| is_target);
        let token = match &bearer {
            Some(Value::Bool(false)) => None,
            Some(Value::Bool(true)) | None => {
                default("bearer").and_then(|node| once_defined(node, reader))
            }
            Some(token) => Some(token.to_text()),
        };
        if let Some(token) = token {
            add_missing(
                &mut headers,
                "Authorization",
                Text::from_iter(["Bearer ".into(), token]),
            );
        }
        for header in default("headers")
            .and_then(|node| reader.expanded(node))
            .unwrap_or_default()
            .entries()
        {
            let opted_out = bearer == Some(Value::Bool(false))
                && header.name().eq_ignore_ascii_case("authorization");
            if !opted_out && let Some(value) = once_defined(&header.value, reader) {
                add_missing(&mut headers, header.name(), value);
            }
        }
        Some(Self {
            method: verb.to_uppercase(),
            address,
            headers,
            body,
            redirects: if follow {
                Redirects::Follow
            } else {
                Redirects::Observe
            },
            session,
            query,
            basic_password: basic.map(|Basic(_, password)| password),
        })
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
            .for_each(|(name, value)| visit(&String::from_utf8_lossy(&name.head(200)), value));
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

fn add_missing(headers: &mut Vec<(String, Text)>, name: &str, value: Text) {
    if !headers
        .iter()
        .any(|(present, _)| present.eq_ignore_ascii_case(name))
    {
        headers.push((name.to_owned(), value));
    }
}

/// A default of the target, which is left out until the variables in it exist.
fn once_defined(node: &Node, reader: &mut Reader) -> Option<Text> {
    let is_defined =
        |name: &String| reader.scope.get(name).is_some() || template::is_built_in(name);
    if reader.is_checking() || !node.names().iter().all(is_defined) {
        None
    } else {
        Text::read(node, reader)
    }
}

const FILE_KEYS: KeySet = keys! { "file":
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

/// A user and a password: a list of the two, a table, or `"user:password"`.
struct Basic(Text, Text);

const BASIC_KEYS: KeySet = keys! { "basic":
    /// The user's name.
    user: Text,
    /// The same as `user`.
    username: Text,
    /// The password.
    password (required): Text,
};

impl Read for Basic {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        if matches!(node.content, Content::Table(_)) {
            return Table::read(node, "`basic`", &[&BASIC_KEYS], reader, |table, reader| {
                let user = table.required(
                    if table.has("username") {
                        "username"
                    } else {
                        "user"
                    },
                    reader,
                );
                let password = table.required("password", reader);
                Some(Self(user?, password?))
            });
        }
        reader.convert(node, |value| {
            let parts: Vec<_> = match value {
                Value::Text(pair) => pair.to_string().splitn(2, ':').map(Text::from).collect(),
                list => list.members().map(|part| part.to_text()).collect(),
            };
            let [user, password] = parts
                .try_into()
                .map_err(|_| r#"write `basic` as ["user", "password"]"#)?;
            Ok(Self(user, password))
        })
    }
}
