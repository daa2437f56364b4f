//! `repeat`, which runs a step or a `use` several times.

use super::{Part, Steps, read_part};
use crate::{
    Deferred, MOST_ATTEMPTS, Names, Problem, Scope, Vars,
    read::{Node, Read, Reader},
};

/// How many times to run something.
#[derive(Clone, Copy, Debug)]
pub(super) struct Repeat(u64);

impl Read for Repeat {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let times = u64::read(node, reader)?;
        if times > MOST_ATTEMPTS {
            reader.problem(node, format!("`repeat` can be at most {MOST_ATTEMPTS}"));
            return None;
        }
        Some(Self(times))
    }
}

/// Reads the step `node` as a group of its own, as only that group sees `index`.
pub(super) fn read(node: &Node, times: &Node, reader: &mut Reader) -> Option<Part> {
    let repeat = Deferred::read(times, reader);
    let known = repeat.as_ref().and_then(|it| it.render(&reader.scope).ok());
    let part = reader.repeated(known.map_or(0, |Repeat(times)| times), |reader| {
        reader.scoped(|reader| {
            if reader.is_checking() {
                reader.declare_later(["index"]);
            }
            read_part(&node.without(&["repeat"]), reader)
        })
    });
    let steps = Steps {
        parts: [part?].into(),
        repeat: Some(repeat?),
        node: node.clone(),
    };
    if reader.is_checking() {
        reader.declare_later(steps.captured().iter().map(String::as_str));
    }
    Some(Part::Use(Vars::default(), steps))
}

impl Steps {
    /// How many times they run, if `repeat` says.
    pub fn times(&self, scope: &Scope) -> Result<Option<u64>, Problem> {
        let repeat = self
            .repeat
            .as_ref()
            .map(|it| it.render(scope))
            .transpose()?;
        Ok(repeat.map(|Repeat(times)| times))
    }

    /// Whether the step whose answer is judged runs more than once.
    pub(crate) fn repeats_last(&self) -> bool {
        self.repeat.is_some()
            || matches!(self.parts.last(), Some(Part::Use(_, steps)) if steps.repeats_last())
    }

    /// `names`, which the steps use, as they look from outside a `repeat`.
    pub(super) fn outside_repeat(&self, mut names: Names) -> Names {
        if let Some(repeat) = &self.repeat {
            names.remove("index");
            names.append(&mut repeat.names());
        }
        names
    }
}
