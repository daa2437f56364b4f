//! Turns parsed TOML into typed values, collecting every problem on the way.

mod deferred;
mod key_set;
mod node;
mod problem;
mod scalars;
pub(crate) mod slips;
mod table;

use std::{collections::BTreeSet, sync::Arc};

use crate::{
    Driver, Names, Scope, TargetConfig, Value,
    template::{self, Segment, Template},
};
pub use deferred::{Deferred, Vars};
pub(crate) use key_set::{KeySet, SpecKey, ValueType, keys};
pub use node::Location;
pub(crate) use node::{Content, Entry, Node};
pub use problem::Problem;
pub(crate) use problem::nearest;
pub(crate) use scalars::{Pairs, Word};
pub(crate) use table::Table;

/// A type that a spec can spell.
pub(crate) trait Read: Sized {
    /// Gives `None` after reporting a problem, or when the value is not known until the run.
    fn read(node: &Node, reader: &mut Reader) -> Option<Self>;
}

/// What a set-up or a probe touches, as far as the spec shows.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// The drivers of its steps.
    pub drivers: BTreeSet<Driver>,
    /// The budgets that its steps draw on.
    pub spends: Vec<Spend>,
}

impl Uses {
    /// Whether a step stops, starts or freezes a container or the target.
    pub fn disturbs_services(&self) -> bool {
        self.drivers.contains(&Driver::Docker) || self.drivers.contains(&Driver::Target)
    }

    /// Adds what is touched only through the set-up: with no page of their own to go to, gestures
    /// go to a window that it launched.
    pub(crate) fn following(mut self, setup: &Self) -> Self {
        let uses = |driver| self.drivers.contains(&driver);
        if uses(Driver::Gesture)
            && !uses(Driver::Browser)
            && setup.drivers.contains(&Driver::Desktop)
        {
            self.drivers.insert(Driver::Desktop);
        }
        self
    }
}

/// A step that uses up attempts of a budget.
#[derive(Clone, Debug)]
pub struct Spend {
    /// The budget's name.
    pub budget: String,
    /// The fewest attempts that the step will use.
    pub at_least: u64,
    /// Where the spec says so.
    pub location: Location,
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// At load: every template is checked, and those made of constants are evaluated.
    Check,
    /// In the run: what is deferred is left alone, and everything else must have a value.
    Render,
}

pub(crate) struct Reader {
    pass: Pass,
    pub setting: Arc<TargetConfig>,
    pub scope: Scope,
    /// Names that will have a value when the part being read runs, but have none yet.
    later: Names,
    /// Every name declared anywhere so far.
    pub declared: Names,
    /// The variables from the command line that no template has mentioned so far.
    pub unused: Names,
    pub problems: Vec<Problem>,
    /// What is probably a mistake, and does not stop the spec from running.
    pub warnings: Vec<Problem>,
    pub uses: Uses,
    /// What the set-up touches, once it has been read.
    pub setup_uses: Uses,
    /// The fewest times that the steps being read will run.
    repeats: u64,
    /// The named steps being expanded, outermost first.
    pub expanding: Vec<String>,
    pub steps_read: usize,
}

impl Reader {
    pub fn checking(scope: Scope) -> Self {
        Self {
            pass: Pass::Check,
            ..Self::rendering(scope)
        }
    }

    fn rendering(scope: Scope) -> Self {
        Self {
            pass: Pass::Render,
            setting: TargetConfig::none(),
            scope,
            later: Names::new(),
            declared: Names::new(),
            unused: Names::new(),
            problems: Vec::new(),
            warnings: Vec::new(),
            uses: Uses::default(),
            setup_uses: Uses::default(),
            repeats: 1,
            expanding: Vec::new(),
            steps_read: 0,
        }
    }

    /// Runs `read` on `node` in the render pass, and gives its result or its first problem.
    pub fn render<T>(
        scope: &Scope,
        node: &Node,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Result<T, Problem> {
        let mut reader = Self::rendering(scope.clone());
        let result = read(&mut reader);
        match reader.problems.into_iter().next() {
            Some(problem) => Err(problem),
            None => result.ok_or_else(|| {
                Problem::new(
                    &node.location,
                    "this needs a value that is not known yet; capture it in an \
                    earlier step",
                )
            }),
        }
    }

    pub fn is_checking(&self) -> bool {
        self.pass == Pass::Check
    }

    pub fn problem(&mut self, node: &Node, message: impl Into<String>) -> &mut Problem {
        self.problems
            .push_mut(Problem::new(&node.location, message))
    }

    /// Makes `name` known, with its value if it has one yet.
    pub fn declare(&mut self, name: &str, value: Option<Value>) {
        self.declared.insert(name.to_owned());
        match value {
            Some(value) => {
                self.later.remove(name);
                self.scope.set(name, value);
            }
            None => drop(self.later.insert(name.to_owned())),
        }
    }

    pub fn declare_later<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        names.into_iter().for_each(|name| self.declare(name, None));
    }

    /// The value of `name`, if it is the same throughout the run.
    pub fn constant(&self, name: &str) -> Option<&Value> {
        self.scope.get(name).filter(|_| !self.later.contains(name))
    }

    /// Refuses a variable's name that a template could not spell.
    pub fn check_name(&mut self, key: &Node) {
        let name = key.as_written().unwrap_or_default();
        let is_identifier = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_identifier || !name.starts_with(|c: char| !c.is_ascii_digit()) {
            self.problem(key, format!("a template could not refer to `{name}`"))
                .help("use ASCII letters, digits and `_`, starting with a letter");
        }
    }

    /// Runs `read`, then forgets the names that it declared.
    pub fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let (scope, later) = (self.scope.clone(), self.later.clone());
        let result = read(self);
        (self.scope, self.later) = (scope, later);
        result
    }

    /// Runs `read` on steps that will run at least `times` times.
    pub fn repeated<T>(&mut self, times: u64, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.repeats;
        self.repeats = outer.saturating_mul(times);
        let result = read(self);
        self.repeats = outer;
        result
    }

    pub fn note_spend(&mut self, budget: &str, node: &Node) {
        self.uses.spends.push(Spend {
            budget: budget.to_owned(),
            at_least: self.repeats,
            location: node.location.clone(),
        });
    }

    pub fn value(&mut self, node: &Node) -> Option<Value> {
        match &node.content {
            Content::Constant(value) => Some(value.clone()),
            Content::String(_) => self.segments(node).map(template::join),
            Content::List(items) => {
                let items: Vec<_> = items.iter().map(|item| self.value(item)).collect();
                items.into_iter().collect::<Option<_>>().map(Value::List)
            }
            Content::Table(_) => Pairs::read(node, self)
                .map(|Pairs(pairs)| Value::Map(Arc::new(pairs.into_iter().collect()))),
        }
    }

    /// Reads a value that the plan depends on, and that therefore cannot wait for the run.
    pub fn now<T: Read>(&mut self, node: &Node) -> Option<T> {
        if let Some(name) = node.names().intersection(&self.later).next() {
            self.problem(
                node,
                format!("this must be known when the spec is loaded, and `{name}` is not"),
            )
            .help("use only [vars], --var and env here");
        }
        T::read(node, self)
    }

    /// The value of `node` put through `convert`, whose error becomes a problem.
    pub fn convert<T>(
        &mut self,
        node: &Node,
        convert: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Option<T> {
        convert(&self.value(node)?)
            .map_err(|message| self.problem(node, message))
            .ok()
    }

    /// `node`, or the list or table that its template gives, as if that had been written out.
    pub fn expanded(&mut self, node: &Node) -> Option<Node> {
        let value = match &node.content {
            Content::List(_) | Content::Table(_) => return Some(node.clone()),
            Content::Constant(_) | Content::String(_) => self.value(node)?,
        };
        let constant = |value: Value| Node {
            content: Content::Constant(value),
            location: node.location.clone(),
        };
        Some(match &value {
            Value::List(_) | Value::Items(_) => node.with_members(value.members().map(constant)),
            Value::Map(entries) => node.with_entries(entries.iter().map(|(key, value)| Entry {
                key: Node::literal(key, node.location.clone()),
                value: constant(value.clone()),
            })),
            _ => constant(value),
        })
    }

    pub fn segments(&mut self, node: &Node) -> Option<Vec<Segment>> {
        let Content::String(template) = &node.content else {
            return Some(vec![Segment::Inserted(self.value(node)?)]);
        };
        if let Some(error) = &template.syntax_error {
            self.problem(node, format!("this is not a valid template: {error}"))
                .help("to send two braces as they are, write {{ '{{' }}");
            return None;
        }
        if !self.has_values_for(template, node) {
            return None;
        }
        template
            .render(&self.scope)
            .map_err(|error| self.problem(node, format!("this template failed: {error}")))
            .ok()
    }

    /// Reports the names of `template` that nothing defines.
    fn has_values_for(&mut self, template: &Template, node: &Node) -> bool {
        let problems = self.problems.len();
        for name in &template.names {
            self.unused.remove(name);
            if let Some(variable) = name.strip_prefix("env.") {
                if self.scope.get("env").is_none()
                    && self.scope.read_environment(variable).is_none()
                    && !template.has_fallback()
                {
                    self.problem(
                        node,
                        format!("the environment variable `{variable}` is not set"),
                    )
                    .help(format!("set it, or write {{{{ {name} | default('…') }}}}"));
                }
            } else if self.scope.get(name).is_none()
                && !self.later.contains(name)
                && !template::is_built_in(name)
                && !template.has_fallback()
            {
                let known: Vec<_> = self
                    .scope
                    .iter()
                    .map(|(name, _)| name)
                    .chain(self.later.iter().map(String::as_str))
                    .collect();
                let help = match nearest(name, &known) {
                    Some(known) => format!("did you mean `{known}`?"),
                    None => format!(
                        "define it under [vars], capture it in an earlier step, or \
                             pass --var {name}=…"
                    ),
                };
                self.problem(
                    node,
                    format!("no variable or earlier capture defines `{name}`"),
                )
                .help(help);
            }
        }
        problems == self.problems.len() && template.names.is_disjoint(&self.later)
    }
}
