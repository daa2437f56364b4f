//! Jinja templates, rendered to segments so that each place can encode inserted values its own way.

mod bridge;
mod forgeries;
mod functions;
mod jwt;
mod lists;
mod scope;
mod signing;

use std::{
    borrow::Cow,
    iter,
    sync::{Arc, LazyLock, Mutex, PoisonError},
};

use itertools::Itertools;
use minijinja::{
    AutoEscape, Environment, Error, ErrorKind, State, UndefinedBehavior, Value as Jinja,
    syntax::SyntaxConfig, value::Object,
};
use regex::{Captures, Regex};

use crate::{Text, Value};
use bridge::{Allowance, Raw, invalid, to_jinja};
pub use forgeries::forged;
pub use scope::{Names, Scope, TemplateSecret};

/// A Unicode non-character that brackets the number of an inserted value in Jinja's output.
const MARK: char = '\u{fdd0}';
/// Where the formatter finds the [`TemplateContext`]. No template can spell this name.
const CONTEXT: &str = " context";
/// What one template may spend. One unit pays for an instruction, or for 64 bytes of memory.
const FUEL: u64 = 8_000_000;

static JINJA: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut jinja = Environment::new();
    // `{#` is common in CSS and shell, and must not start a comment.
    let syntax = SyntaxConfig::builder()
        .keep_trailing_newline(true)
        .comment_delimiters("\u{fdd1}", "\u{fdd1}")
        .build();
    jinja.set_syntax(syntax.unwrap_or_default());
    jinja.set_fuel(Some(FUEL));
    jinja.set_undefined_behavior(UndefinedBehavior::Strict);
    jinja.set_auto_escape_callback(|_| AutoEscape::None);
    jinja.set_formatter(|out, state, value| {
        let index = TemplateContext::of(state)?.insert(value)?;
        Ok(write!(out, "{MARK}{index}{MARK}")?)
    });
    functions::add_to(&mut jinja);
    jinja
});

/// `length` random characters of `[a-z0-9]`. The first is a letter, and from two on there is a digit.
pub fn random_text(length: usize) -> String {
    let any = || fastrand::digit(36);
    [fastrand::lowercase(), fastrand::digit(10)]
        .into_iter()
        .chain(iter::repeat_with(any))
        .take(length)
        .collect()
}

/// One stretch of a rendered template.
#[derive(Debug)]
pub(crate) enum Segment {
    /// What the spec's author wrote.
    Literal(String),
    /// The result of a `{{ … }}`.
    Inserted(Value),
    /// The result of a `{{ … | raw }}`.
    Raw(Value),
}

/// A string of a spec, with the names that it mentions.
#[derive(Debug)]
pub(crate) struct Template {
    pub source: String,
    /// Variables and functions. An environment variable is there as `env` and as `env.NAME`.
    pub names: Names,
    pub syntax_error: Option<String>,
    form: Form,
}

#[derive(Debug)]
enum Form {
    Plain,
    /// `{{ name }}` and nothing else. Most templates are, and need not be compiled at each use.
    Variable(String),
    Other,
}

impl Template {
    pub fn new(source: String) -> Self {
        let mut template = Self::literal(source);
        let source = &template.source;
        if source.contains("{{") || source.contains("{%") && source.contains("%}") {
            template.form = Form::Other;
            let parsed = JINJA.template_from_str(source);
            let unsliced = without_slices(source);
            let parsed = match parsed {
                Ok(_) if unsliced != *source => JINJA.template_from_str(&unsliced),
                parsed => parsed,
            };
            match parsed.map(|parsed| parsed.undeclared_variables(true)) {
                Ok(paths) => {
                    template.names = paths.iter().flat_map(|path| names_in(path)).collect()
                }
                Err(error) => template.syntax_error = Some(describe(&error)),
            }
            let inner = (source.strip_prefix("{{")).and_then(|rest| rest.strip_suffix("}}"));
            if let Some(name) = inner.and_then(|inner| template.names.get(inner.trim())) {
                template.form = Form::Variable(name.clone());
            }
        }
        template
    }

    pub fn literal(source: String) -> Self {
        Self {
            source,
            names: Names::new(),
            syntax_error: None,
            form: Form::Plain,
        }
    }

    pub fn is_plain(&self) -> bool {
        matches!(self.form, Form::Plain)
    }

    /// The variable that is all of the template, if one is.
    pub fn lone_name(&self) -> Option<&String> {
        match &self.form {
            Form::Variable(name) => Some(name),
            Form::Plain | Form::Other => None,
        }
    }

    /// Whether the template has its own answer to a name that is not defined.
    pub fn has_fallback(&self) -> bool {
        self.source.contains("default(") || self.source.contains(" defined")
    }

    pub fn render(&self, scope: &Scope) -> Result<Vec<Segment>, String> {
        match &self.form {
            Form::Plain => return Ok(vec![Segment::Literal(self.source.clone())]),
            Form::Variable(name) if let Some(value) = scope.get(name) => {
                (Allowance::default().charge_for(value)).map_err(|error| describe(&error))?;
                return Ok(vec![Segment::Inserted(value.clone())]);
            }
            Form::Variable(_) | Form::Other => {}
        }
        let context = Arc::new(TemplateContext {
            scope: scope.clone(),
            inserted: Mutex::default(),
            allowance: Mutex::default(),
        });
        let output = JINJA.render_str(&self.source, Jinja::from_dyn_object(Arc::clone(&context)));
        let output = output.map_err(|error| describe(&error))?;
        let mut inserted = context
            .inserted
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let segment = |(position, part): (usize, &str)| match position % 2 {
            0 => Ok(Segment::Literal(part.to_owned())),
            _ => (part
                .parse()
                .ok()
                .and_then(|index: usize| inserted.get_mut(index)?.take()))
            .ok_or_else(|| {
                "a template cannot use the output of a block twice; put the text in a \
                variable under `vars`"
                    .to_owned()
            }),
        };
        let parts = output.split(MARK).enumerate();
        let mut segments: Vec<_> =
            (parts.filter(|(_, part)| !part.is_empty()).map(segment)).collect::<Result<_, _>>()?;
        if let [Segment::Inserted(value) | Segment::Raw(value)] = &mut segments[..]
            && self.draws_on_forgeries(scope)
        {
            *value = forgeries::still_forged(value);
        }
        Ok(segments)
    }

    fn draws_on_forgeries(&self, scope: &Scope) -> bool {
        let is_forged = |name: &String| scope.get(name).is_some_and(forgeries::lists_forgeries);
        (self.names.iter()).any(|name| name == "forged" || is_forged(name))
    }
}

/// The source of a template that gives `text`, and that can stand next to any other.
pub(crate) fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        '{' => "{{ '{' }}".to_owned(),
        MARK | '\u{fdd1}' => format!("{{{{ '\\u{:x}' }}}}", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}

/// Whether `name` is there without being defined: `env` or a function.
pub(crate) fn is_built_in(name: &str) -> bool {
    name == "env" || name.starts_with("env.") || JINJA.globals().any(|(global, _)| global == name)
}

pub(crate) fn is_variable(name: &&String) -> bool {
    !is_built_in(name)
}

/// Joins segments: a single insertion keeps its type, anything else is text.
pub(crate) fn join(mut segments: Vec<Segment>) -> Value {
    let value = |segment| match segment {
        Segment::Literal(text) => Value::Text(text.into()),
        Segment::Inserted(value) | Segment::Raw(value) => value,
    };
    match segments.pop() {
        Some(only) if segments.is_empty() => value(only),
        last => segments
            .into_iter()
            .chain(last)
            .map(|segment| value(segment).to_text())
            .collect::<Text>()
            .into(),
    }
}

/// minijinja does not list the names in and before a slice, so `a[b:c]` is looked at as `a[[b,c]]`.
fn without_slices(source: &str) -> Cow<'_, str> {
    static SLICE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"\[([^\[\]{}'":]*(?::[^\[\]{}'":]*){1,2})\]"#).ok());
    let as_list = |slice: &Captures<'_>| {
        format!(
            "[[{}]]",
            slice[1]
                .split(':')
                .filter(|end| !end.trim().is_empty())
                .join(",")
        )
    };
    SLICE
        .as_ref()
        .map_or(source.into(), |slice| slice.replace_all(source, as_list))
}

fn names_in(path: &str) -> Vec<String> {
    match path.split('.').collect::<Vec<_>>().as_slice() {
        ["env", name, ..] => vec!["env".to_owned(), format!("env.{name}")],
        [name, ..] => vec![(*name).to_owned()],
        [] => Vec::new(),
    }
}

fn describe(error: &Error) -> String {
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => bridge::TOO_LARGE.to_owned(),
        (_, Some(detail)) => detail.to_owned(),
        (kind, None) => kind.to_string(),
    }
}

#[derive(Debug)]
struct TemplateContext {
    scope: Scope,
    inserted: Mutex<Vec<Option<Segment>>>,
    /// What all the insertions together may still hold.
    allowance: Mutex<Allowance>,
}

impl TemplateContext {
    fn of(state: &State<'_, '_>) -> Result<Arc<Self>, Error> {
        let context = state.lookup(CONTEXT).and_then(|it| it.downcast_object());
        context.ok_or_else(|| invalid("no context"))
    }

    fn insert(&self, value: &Jinja) -> Result<usize, Error> {
        let mut allowance = self
            .allowance
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let converted = allowance.convert(value)?;
        let segment = match value.downcast_object_ref() {
            Some(Raw(_)) => Segment::Raw(converted),
            None => Segment::Inserted(converted),
        };
        let mut inserted = self.inserted.lock().unwrap_or_else(PoisonError::into_inner);
        inserted.push(Some(segment));
        Ok(inserted.len() - 1)
    }
}

impl Object for TemplateContext {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        let name = key.as_str()?;
        self.scope.get(name).map(to_jinja).or_else(|| match name {
            CONTEXT => Some(Jinja::from_dyn_object(Arc::clone(self))),
            "env" => Some(Jinja::from_object(EnvironmentVariables(self.scope.clone()))),
            _ => None,
        })
    }
}

#[derive(Debug)]
struct EnvironmentVariables(Scope);

impl Object for EnvironmentVariables {
    fn get_value(self: &Arc<Self>, key: &Jinja) -> Option<Jinja> {
        self.0.read_environment(key.as_str()?).map(Jinja::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(source: &str, value: Value) -> Result<Value, String> {
        let mut scope = Scope::default();
        scope.set("value", value);
        Template::new(source.to_owned()).render(&scope).map(join)
    }

    #[test]
    fn a_lone_insertion_keeps_its_type_and_its_spelling() {
        for token in ["NaN", "-0", "1.10", "18446744073709551619", "7"] {
            for source in ["{{ value }}", "{{ (value) }}"] {
                assert_eq!(
                    render(source, Value::number(token)),
                    Ok(Value::number(token))
                );
            }
            assert_eq!(
                render("n={{ value }}", Value::number(token)),
                Ok(format!("n={token}").as_str().into())
            );
        }
    }

    #[test]
    fn an_inserted_value_is_not_expanded_again() {
        assert_eq!(
            render("{# {{ value }}\n", "{{ 7*7 }}".into()),
            Ok("{# {{ 7*7 }}\n".into())
        );
    }

    #[test]
    fn letters_are_picked_by_the_value_alone() {
        // SHA-256 of "abc" starts with ba 78 16 bf.
        let picked = |value: &str| render("{{ value | letters('0123456789', 4) }}", value.into());
        assert_eq!(picked("abc"), Ok("6021".into()));
        assert_ne!(picked("abd"), picked("abc"));
        assert!(render("{{ value | letters('', 4) }}", "abc".into()).is_err());
    }

    #[test]
    fn a_sliced_name_is_a_name() {
        let names = Template::new("{{ token[:-2] ~ value[n:] }}".to_owned()).names;
        assert_eq!(Vec::from_iter(names), ["n", "token", "value"]);
    }

    #[test]
    fn a_huge_value_stays_lazy() {
        let rendered = render("a{{ value }}", Text::repeat("a", 1 << 34).into()).unwrap();
        assert_eq!(rendered.to_text().len(), (1 << 34) + 1);
    }

    #[test]
    fn a_filter_cannot_quietly_drop_a_surrogate() {
        assert!(render("{{ value ~ 'x' }}", Text::surrogate(0xd800).into()).is_err());
        assert!(render("{{ missing }}", Value::Null).is_err());
    }
}
