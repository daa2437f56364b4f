//! `{ use = "login" }`: steps that are written once under `[steps]`.

use std::sync::Arc;

use super::{Part, Steps};
use crate::{
    Vars,
    read::{KeySet, Node, Read, Reader, keys},
};

pub(crate) const USE_KEYS: KeySet = keys! { "use":
    /// Runs the steps of this name under [steps].
    use: Text,
    /// Variables that only the steps of `use` see.
    vars: Variables,
};

const DEEPEST_USE: usize = 32;
/// Named steps that use each other can multiply; this bounds what one probe may grow to.
const MOST_STEPS: usize = 10_000;

/// Reads the steps called `name`. Any other key of `node` goes to the last of them.
pub(super) fn read(node: &Node, name: &Node, reader: &mut Reader) -> Option<Part> {
    let written = String::read(name, reader)?;
    let setting = Arc::clone(&reader.setting);
    let Some(named) = setting.named_steps.get(&written) else {
        let known: Vec<_> = setting
            .named_steps
            .entries()
            .iter()
            .map(|entry| entry.name())
            .collect();
        reader
            .problem(name, format!("there are no steps called `{written}`"))
            .help(format!(
                "write them as [[steps.{written}]], or include the file that has them"
            ))
            .suggest(&written, &known);
        return None;
    };
    if reader.expanding.contains(&written) {
        reader
            .problem(name, format!("the steps called `{written}` use themselves"))
            .help("remove this `use`");
        return None;
    }
    if reader.expanding.len() >= DEEPEST_USE || reader.steps_read > MOST_STEPS {
        reader.problem(
            name,
            format!("named steps can nest {DEEPEST_USE} deep and add up to {MOST_STEPS} steps"),
        );
        return None;
    }
    let vars = node
        .get("vars")
        .map(|vars| Vars::unevaluated(vars, reader))
        .unwrap_or_default();
    let mut members = named.members().to_vec();
    if let Some(last) = members.last_mut() {
        *last = last.overlaid(
            &node.without(&Vec::from_iter(USE_KEYS.names())),
            &["capture", "headers"],
        );
    }
    reader.expanding.push(written);
    let steps = reader.scoped(|reader| {
        if reader.is_checking() {
            vars.declare(reader);
        }
        Steps::read(&named.with_members(members), reader)
    });
    reader.expanding.pop();
    let steps = steps?;
    if reader.is_checking() {
        reader.declare_later(steps.captured().iter().map(String::as_str));
    }
    Some(Part::Use(vars, steps))
}
