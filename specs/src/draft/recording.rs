//! Turns the requests of a HAR file into an API description, and keeps their credentials out of it.

use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Map, Value as Json, json};
use url::Url;

use super::{
    ApiDescription, DraftError,
    description::RecordedCredentials,
    leaf::JsonRoute,
    names::{credential_variable, singular, words},
    nodes::{FORM, LONGEST_TEXT, METHODS, entries, members},
    schema::VARIABLE,
};

/// The size in bytes of the largest HAR file that is read.
pub const LARGEST_RECORDING: u64 = 256 << 20;
const DEEPEST: usize = 8;
/// A shorter value turns up elsewhere by chance.
const SHORTEST_SECRET: usize = 6;

struct Recording<'r> {
    is_secret: &'r dyn Fn(&str) -> bool,
    /// Each value that stood under a secret's name, with that name.
    secrets: IndexMap<String, String>,
}

/// A request that was answered with a success.
struct Recorded<'h> {
    url: Url,
    method: String,
    request: &'h Json,
    status: u64,
    body: Json,
    reply: Json,
}

impl ApiDescription {
    /// Describes the API requests in a HAR file: those to `target`, or else those to the origin that has most.
    /// Whatever stands under a name that `is_secret` becomes a variable.
    pub fn of_recording(
        text: &str,
        target: &Url,
        is_secret: &dyn Fn(&str) -> bool,
    ) -> Result<Self, RecordingError> {
        let har: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| DraftError::Syntax(error.to_string()))?;
        let all = har["log"]["entries"]
            .as_array()
            .ok_or(RecordingError::NotHar)?;
        let mut recording = Recording {
            is_secret,
            secrets: IndexMap::new(),
        };
        let requests = all.iter().filter_map(Recorded::of).collect_vec();
        let origins = requests
            .iter()
            .map(|it| it.url.origin())
            .counts()
            .into_iter();
        let origin = origins.max_by_key(|(origin, count)| {
            (
                *origin == target.origin(),
                *count,
                origin.ascii_serialization(),
            )
        });
        let (origin, _) = origin.ok_or(RecordingError::Empty)?;
        let requests = requests
            .into_iter()
            .filter(|it| it.url.origin() == origin)
            .collect_vec();
        all.iter().for_each(|entry| recording.learn(entry));

        let keys: HashSet<_> = requests.iter().flat_map(Recorded::keys).collect();
        let (mut paths, mut headers) = (json!({}), IndexMap::new());
        for recorded in &requests {
            let Some((path, operation)) = recording.operation(recorded, &keys) else {
                continue;
            };
            merge(&mut paths[path][&recorded.method], operation);
            let credentials = pairs(&recorded.request["headers"])
                .filter(|(name, _)| recording.is_credential(name));
            headers
                .extend(credentials.map(|(name, value)| (name.to_lowercase(), value.to_owned())));
        }
        let mut description = Self::of(json!({ "openapi": "3.1.0", "paths": paths }), text.len());
        description.is_recorded = true;
        let named = recording
            .secrets
            .iter()
            .rev()
            .map(|(value, name)| (credential_variable(name), value.clone()));
        // The latest value of a name is sent. All of them are masked.
        let numbered = recording
            .secrets
            .keys()
            .enumerate()
            .map(|(number, it)| (format!("recorded_{number}_secret"), it.clone()));
        let is_header = |name: &str| headers.keys().any(|it| credential_variable(it) == name);
        description.credentials = RecordedCredentials {
            values: named
                .filter(|(name, _)| !is_header(name))
                .chain(numbered)
                .collect(),
            headers: headers.into_iter().collect(),
        };
        Ok(description)
    }
}

/// Why a file gives no requests.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingError {
    /// It cannot be parsed.
    #[error("{0}")]
    Unreadable(#[from] DraftError),
    /// It is other JSON.
    #[error("it is not a HAR file: it has no `log.entries`")]
    NotHar,
    /// It has only pages, their files and failed requests.
    #[error("it has no API request that succeeded; use the app while you record")]
    Empty,
}

fn pairs(list: &Json) -> impl Iterator<Item = (&str, &str)> {
    members(list).filter_map(|it| it["name"].as_str().zip(it["value"].as_str()))
}

fn parsed(text: &Json) -> Json {
    serde_json::from_str(text.as_str().unwrap_or_default()).unwrap_or_default()
}

fn media_type(request: &Json) -> &str {
    let written = request["postData"]["mimeType"].as_str().unwrap_or_default();
    written.split(';').next().unwrap_or_default().trim()
}

/// The body of a request, with a form as an object.
fn body_of(request: &Json) -> Json {
    let data = &request["postData"];
    let text = data["text"]
        .as_str()
        .filter(|_| media_type(request) == FORM);
    match text.filter(|it| !it.is_empty()) {
        Some(text) => url::form_urlencoded::parse(text.as_bytes()).collect(),
        None if pairs(&data["params"]).next().is_some() => pairs(&data["params"]).collect(),
        None => parsed(&data["text"]),
    }
}

impl<'h> Recorded<'h> {
    fn of(entry: &'h Json) -> Option<Self> {
        let (request, response) = (&entry["request"], &entry["response"]);
        let method = request["method"].as_str()?.to_lowercase();
        let url = Url::parse(request["url"].as_str()?).ok()?;
        let status = response["status"].as_u64().unwrap_or(200);
        let content = response["content"]["mimeType"].as_str().unwrap_or_default();
        let is_file = ["css", "script", "image", "font", "video", "audio"]
            .iter()
            .any(|it| content.contains(it));
        let is_api = match method.as_str() {
            "get" => content.contains("json") || !is_file && url.query().is_some(),
            other => METHODS.contains(&other) && !["options", "head"].contains(&other),
        };
        (is_api && status < 400 && url.scheme().starts_with("http")).then(|| Self {
            url,
            method,
            request,
            status,
            body: body_of(request),
            reply: parsed(&response["content"]["text"]),
        })
    }

    /// The paths of the records that its reply names, if they are one step below its own.
    fn keys(&self) -> Vec<String> {
        let values = JsonRoute::all_in(&self.reply, 3).into_iter();
        let names = ["id", "uid", "uuid", "slug", "name", "key", "username"];
        let keys = values.filter(|(route, _)| names.contains(&route.name()));
        let below = |key: &str| format!("{}/{key}", self.url.path().trim_end_matches('/'));
        keys.filter_map(|(_, it)| it.as_str().map(below)).collect()
    }
}

impl Recording<'_> {
    fn is_credential(&self, name: &str) -> bool {
        let is_custom = words(name)
            .iter()
            .any(|it| ["auth", "csrf", "xsrf", "session", "sid"].contains(&it.as_str()));
        let lower = name.to_lowercase();
        ((self.is_secret)(name) || is_custom)
            && !lower.starts_with("sec-")
            && !lower.starts_with([':'])
            && !lower.contains("idempotency")
    }

    fn learn(&mut self, entry: &Json) {
        let mut found = Vec::new();
        for side in [&entry["request"], &entry["response"]] {
            let own = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
            found.extend(pairs(&side["cookies"]).map(own));
            for (name, value) in
                pairs(&side["headers"]).filter(|(name, _)| self.is_credential(name))
            {
                let parts = value
                    .split(';')
                    .take(if name.eq_ignore_ascii_case("set-cookie") {
                        1
                    } else {
                        usize::MAX
                    });
                match name.to_lowercase().ends_with("cookie") {
                    true => found.extend(parts.filter_map(|it| it.trim().split_once('=')).map(own)),
                    false => found.push(own((name, value.rsplit(' ').next().unwrap_or(value)))),
                }
            }
        }
        let url = entry["request"]["url"]
            .as_str()
            .and_then(|it| Url::parse(it).ok());
        let query: Json = url.iter().flat_map(Url::query_pairs).collect();
        for document in [
            query,
            body_of(&entry["request"]),
            parsed(&entry["response"]["content"]["text"]),
        ] {
            let values = JsonRoute::all_in(&document, DEEPEST).into_iter();
            let values = values.filter(|(route, _)| self.is_credential(route.name()));
            found.extend(values.filter_map(|(route, it)| {
                Some((route.name().to_owned(), it.as_str()?.to_owned()))
            }));
        }
        let found = found.into_iter().filter(|(_, value)| !value.is_empty());
        self.secrets
            .extend(found.map(|(name, value)| (value, name)));
    }

    fn holds_secret(&self, text: &str) -> bool {
        let mut secrets = self.secrets.keys().filter(|it| it.len() >= SHORTEST_SECRET);
        text.contains("eyJ") || secrets.any(|secret| text.contains(secret))
    }

    /// The path with a parameter for each key of a record, and the operation.
    fn operation(&self, recorded: &Recorded<'_>, keys: &HashSet<String>) -> Option<(String, Json)> {
        let (mut path, mut seen, mut parameters) = (String::new(), String::new(), Vec::new());
        let mut outer = "record";
        for segment in recorded.url.path_segments()? {
            seen = format!("{seen}/{segment}");
            let digits = segment.bytes().filter(u8::is_ascii_digit).count();
            let is_number = digits > 0 && digits == segment.len();
            let is_version =
                is_number && segment.len() == 1 && ["api", "v", "rest"].contains(&outer);
            if is_number && !is_version
                || digits > 1 && segment.len() >= 12
                || keys.contains(&seen)
                || self.holds_secret(segment)
            {
                let sort = words(&singular(outer)).join("_");
                let name = if path.contains(&format!("{{{sort}_id}}")) {
                    format!("id{}", parameters.len())
                } else {
                    format!("{sort}_id")
                };
                path += &format!("/{{{name}}}");
                let schema = if is_number {
                    json!({ "type": "integer" })
                } else {
                    json!({})
                };
                parameters.push(json!({ "in": "path", "name": name, "schema": schema }));
            } else {
                (path, outer) = (format!("{path}/{segment}"), segment);
            }
        }
        for (name, value) in recorded.url.query_pairs().unique_by(|it| it.0.clone()) {
            let value = value
                .parse::<i64>()
                .ok()
                .filter(|_| !self.is_credential(&name))
                .map_or(json!(value), Json::from);
            parameters.push(json!({ "in": "query", "name": name, "required": true, "schema": self.schema(&name, &value, 0) }));
        }
        let mut operation =
            json!({ "parameters": parameters, "responses": { recorded.status.to_string(): {} } });
        if !recorded.body.is_null() {
            let media_type = Some(media_type(recorded.request)).filter(|it| it.contains("form"));
            let offer = json!({ "schema": self.schema("", &recorded.body, 0) });
            operation["requestBody"] =
                json!({ "content": { media_type.unwrap_or("application/json"): offer } });
        }
        Some((path, operation))
    }

    fn schema(&self, name: &str, value: &Json, depth: usize) -> Json {
        match value {
            Json::String(text) if self.secrets.contains_key(text) && self.is_credential(name) => {
                json!({ "type": "string", VARIABLE: credential_variable(name) })
            }
            Json::String(text)
                if text.is_empty() || text.len() > LONGEST_TEXT || self.holds_secret(text) =>
            {
                json!({ "type": "string" })
            }
            Json::String(text) if text.starts_with("http") && text.contains("://") => {
                json!({ "type": "string", "format": "uri" })
            }
            Json::String(text) if text.contains('@') && !text.contains(' ') => {
                json!({ "type": "string", "format": "email" })
            }
            Json::String(_) => json!({ "type": "string", "example": value }),
            Json::Number(_) if self.is_credential(name) => json!({ "type": "integer" }),
            Json::Number(number) => {
                json!({ "type": if number.is_f64() { "number" } else { "integer" }, "example": value })
            }
            Json::Bool(_) => json!({ "type": "boolean", "example": value }),
            Json::Array(items) if depth < DEEPEST => {
                let item = items.first().map_or(json!({ "type": "string" }), |it| {
                    self.schema(name, it, depth + 1)
                });
                json!({ "type": "array", "items": item })
            }
            Json::Object(_) if depth < DEEPEST => {
                let fields = entries(value).filter(|(_, it)| !it.is_null());
                let fields: Map<_, _> = fields
                    .map(|(key, it)| (key.to_owned(), self.schema(key, it, depth + 1)))
                    .collect();
                let required = fields
                    .keys()
                    .filter(|key| value[key.as_str()] != json!([]))
                    .collect_vec();
                json!({ "type": "object", "required": required, "properties": fields })
            }
            _ => json!({}),
        }
    }
}

/// Adds to an operation the parameters and fields of another request to it, as optional ones.
fn merge(known: &mut Json, new: Json) {
    match (known, new) {
        (known @ Json::Null, new) => *known = new,
        (Json::Object(known), Json::Object(new)) => {
            for (key, value) in new.into_iter().filter(|(key, _)| key != "required") {
                merge(known.entry(key).or_insert(Json::Null), value);
            }
        }
        (Json::Array(known), Json::Array(new)) => {
            for mut parameter in new {
                if parameter.is_object() && known.iter().all(|it| it["name"] != parameter["name"]) {
                    parameter["required"] = false.into();
                    known.push(parameter);
                }
            }
        }
        _ => {}
    }
}
