//! Writes a request as a step of a spec.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    api::Api,
    fill::{Fill, Keys, keys},
    names::parameters,
    nodes::{LONGEST_TEXT, METHODS},
    operation::{ApiOperation, InputPlace, OperationInput},
    schema::Schema,
    security::{Credential, credentials},
};
use crate::{Text, template::escape};

/// A value for each input of an operation that is sent.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct DraftRequest(Vec<Option<Fill>>);

impl DraftRequest {
    pub fn get(&self, input: usize) -> Option<&Fill> {
        self.0.get(input)?.as_ref()
    }

    pub fn set(&mut self, input: usize, value: Fill) {
        self.0.resize(self.0.len().max(input + 1), None);
        self.0
            .iter_mut()
            .skip(input)
            .take(1)
            .for_each(|place| *place = Some(value.clone()));
    }

    /// Each value, with the place of its input.
    pub fn values(&self) -> impl Iterator<Item = (usize, &Fill)> {
        self.0
            .iter()
            .enumerate()
            .filter_map(|(input, value)| Some((input, value.as_ref()?)))
    }

    /// The same with `new` in place of `old` in each template.
    pub fn replacing(&self, old: &str, new: &str) -> Self {
        Self(
            self.0
                .iter()
                .map(|value| Some(value.as_ref()?.replacing(old, new)))
                .collect(),
        )
    }

    /// The values of the parameters of the operation's path.
    pub fn path(&self, operation: &ApiOperation<'_>) -> Vec<Fill> {
        parameters(operation.path)
            .filter_map(|name| self.get(operation.path_input(name)?).cloned())
            .collect()
    }

    /// Gives the first parameters of the operation's path these `values`.
    pub fn set_path(&mut self, operation: &ApiOperation<'_>, values: &[Fill]) {
        let inputs = parameters(operation.path).filter_map(|name| operation.path_input(name));
        inputs
            .zip(values)
            .for_each(|(input, value)| self.set(input, value.clone()));
    }
}

/// How the steps of a spec get their credentials.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SignIn {
    /// From variables, as each operation's security schemes say.
    ByScheme,
    /// From the target's headers.
    ByTarget,
}

/// What all the requests of a spec have in common.
pub(super) struct Requests<'a, 'd> {
    pub api: &'a Api<'d>,
    /// What goes before every path.
    pub base: String,
    pub sign_in: SignIn,
}

/// A step, and why it cannot be sent as it stands.
#[derive(Default)]
pub(super) struct DraftStep {
    pub keys: Keys,
    pub gaps: Vec<String>,
}

/// The parts of a request, as they are gathered.
#[derive(Default)]
struct RequestParts {
    path: Keys,
    query: Keys,
    headers: Keys,
    cookies: Keys,
    /// Keys of the step itself.
    rest: Keys,
    gaps: Vec<String>,
}

impl<'d> Requests<'_, 'd> {
    pub fn step(&self, operation: &ApiOperation<'d>, request: &DraftRequest) -> DraftStep {
        let mut parts = RequestParts::default();
        if self.sign_in == SignIn::ByScheme {
            credentials(operation)
                .into_iter()
                .for_each(|(credential, variable)| parts.sign_in(credential, &variable));
            if operation
                .node
                .get("servers")
                .or(operation.item.get("servers"))
                .is_some()
            {
                parts
                    .gaps
                    .push("it has a server of its own; write its whole address".to_owned());
            }
        }
        operation.document.spend(operation.inputs.len());
        for (input, value) in request
            .values()
            .filter_map(|(it, value)| Some((operation.inputs.get(it)?, value)))
        {
            parts.add(operation, input, value.clone());
        }
        let address = Fill::Template(escape(&self.base) + &parts.address(operation.path));
        let verb = match operation.method {
            verb if METHODS.contains(&verb) => keys([(verb, address)]),
            other => keys([
                ("request", address),
                ("method", Fill::text(other.to_uppercase())),
            ]),
        };
        DraftStep {
            gaps: std::mem::take(&mut parts.gaps),
            keys: [verb, parts.into_keys()].concat(),
        }
    }

    /// The step for the operation at a member path, if that needs nothing but the `values` of its parameters.
    pub fn to_member(&self, method: &'d str, path: &str, values: &[Fill]) -> Option<Keys> {
        let operation = self.api.find(method, path)?;
        let mut request = DraftRequest::default();
        request.set_path(operation, values);
        for (place, input) in operation.inputs.iter().enumerate() {
            if input.is_required && input.place != InputPlace::Path {
                request.set(place, Fill::expression(input.schema.variable?));
            }
        }
        let step = self.step(operation, &request);
        step.gaps.is_empty().then_some(step.keys)
    }
}

impl RequestParts {
    /// The template of `path`, with the values in its placeholders.
    fn address(&mut self, path: &str) -> String {
        if !path.starts_with('/') || path.len() > LONGEST_TEXT || path.contains('#') {
            self.gaps
                .push("its path cannot be sent as it is written".to_owned());
            return "/".to_owned();
        }
        let (mut address, mut rest) = (String::new(), path);
        for name in parameters(path) {
            let (before, after) = rest.split_once(&format!("{{{name}}}")).unwrap_or_default();
            address += &escape(before);
            address += &match self.path.iter().find(|(key, _)| key == name) {
                Some((_, Fill::Text(text))) => {
                    Text::from(text.as_str()).percent_encoded().to_string()
                }
                Some((_, other)) => other.to_template(","),
                None => String::new(),
            };
            rest = after;
        }
        let unplaced = self
            .path
            .iter()
            .find(|(name, _)| !parameters(path).contains(&name.as_str()));
        self.gaps
            .extend(unplaced.map(|(name, _)| format!("its path has no place for `{name}`")));
        address + &escape(rest)
    }

    fn sign_in(&mut self, credential: Credential<'_>, variable: &str) {
        let (keys, name) = match credential {
            Credential::Bearer => return,
            Credential::Basic => (&mut self.rest, "basic"),
            Credential::Token(_) => (&mut self.headers, "Authorization"),
            Credential::Key(InputPlace::Query, name) => (&mut self.query, name),
            Credential::Cookie(name) => (&mut self.cookies, name),
            Credential::Key(_, name) => (&mut self.headers, name),
        };
        keys.push((name.to_owned(), credential.value(variable)));
    }

    fn add<'d>(&mut self, operation: &ApiOperation<'d>, input: &OperationInput<'d>, value: Fill) {
        let is_nested = |value: &Fill| match value {
            Fill::List(members) => members
                .iter()
                .any(|member| matches!(member, Fill::List(_) | Fill::Table(_))),
            other => matches!(other, Fill::Table(_)),
        };
        let is_flat = match (&value, input.place) {
            (_, InputPlace::Json(_)) => true,
            (Fill::Table(fields), InputPlace::Form | InputPlace::Multipart) => {
                !fields.iter().any(|(_, field)| is_nested(field))
            }
            (_, InputPlace::Form | InputPlace::Multipart) => false,
            (value, _) => !is_nested(value),
        };
        if !is_flat {
            self.gaps.push(format!(
                "the document does not say how to write the structure of `{}` there",
                input.name
            ));
        }
        let value = match value {
            Fill::Table(fields) if input.place == InputPlace::Form => {
                let joined = |(name, field): (String, Fill)| {
                    let field = field.joined(input.separator_of(Some(&name)));
                    (name, field)
                };
                Fill::Table(fields.into_iter().map(joined).collect())
            }
            value => value.joined(input.separator_of(None)),
        };
        let (keys, name) = match input.place {
            InputPlace::Path => (&mut self.path, input.name),
            InputPlace::Query => (&mut self.query, input.name),
            InputPlace::Header => (&mut self.headers, input.name),
            InputPlace::Cookie => (&mut self.cookies, input.name),
            InputPlace::Json(media_type) | InputPlace::Raw(media_type) => {
                if !media_type.is_empty() {
                    self.headers
                        .push(("Content-Type".to_owned(), Fill::text(media_type)));
                }
                let is_raw = input.place == InputPlace::Raw(media_type);
                (&mut self.rest, if is_raw { "body" } else { "json" })
            }
            InputPlace::Form => (&mut self.rest, "form"),
            InputPlace::Multipart => return self.add_multipart(operation, &input.schema, value),
        };
        let value = match input.prefix.as_deref() {
            Some(prefix) => Fill::Template(escape(prefix) + &value.to_template(",")),
            None => value,
        };
        keys.push((name.to_owned(), value));
    }

    fn add_multipart<'d>(&mut self, operation: &ApiOperation<'d>, schema: &Schema<'d>, body: Fill) {
        let Fill::Table(fields) = body else { return };
        let (mut form, mut files) = (Keys::new(), Keys::new());
        for (name, value) in fields {
            let field = schema.property(operation.document, &name);
            let has_files = field.item(operation.document).is_binary();
            // Unless told otherwise, drf-spectacular describes an upload as the URL that it gets.
            let is_file = field.is_binary() || field.format == "uri" && !field.length.is_bounded();
            match value {
                Fill::List(members) if has_files => files.push((
                    name,
                    Fill::List(members.into_iter().map(Fill::file).collect()),
                )),
                value if has_files => files.push((name, value)),
                value if is_file => files.push((name, Fill::file(value))),
                value => form.push((name, value)),
            }
        }
        if !form.is_empty() {
            self.rest.push(("form".to_owned(), Fill::Table(form)));
        }
        self.rest.push(("files".to_owned(), Fill::Table(files)));
    }

    fn into_keys(mut self) -> Keys {
        if !self.cookies.is_empty() {
            let mut pairs = (self.cookies.iter())
                .map(|(name, value)| format!("{}={}", escape(name), value.to_template(",")));
            self.headers
                .push(("Cookie".to_owned(), Fill::Template(pairs.join("; "))));
        }
        let tables = [("query", self.query), ("headers", self.headers)].into_iter();
        // A parameter may repeat a credential. The later one stays, as it may be under test.
        let last_of_each = |keys: Keys| {
            keys.into_iter()
                .collect::<IndexMap<_, _>>()
                .into_iter()
                .collect::<Keys>()
        };
        let tables = tables.filter(|(_, keys)| !keys.is_empty());
        last_of_each(
            tables
                .map(|(key, keys)| (key.to_owned(), Fill::Table(last_of_each(keys))))
                .chain(self.rest)
                .collect(),
        )
    }
}
