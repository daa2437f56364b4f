//! `[[check]]`: any other promise, with a control of the author's own.

use super::{Kind, Phase, Prelude, Promise};
use crate::{
    Clause, Deferred, Expectation, Lookup, Names, Steps, Value, Vars,
    read::{KeySet, Node, Read, Reader, Table, keys},
};

/// A promise that an answer meets an expectation.
#[derive(Clone, Debug)]
pub struct Check {
    /// One case for each of these values.
    pub each: Option<Deferred<Vec<Value>>>,
    /// What to do.
    pub send: Steps,
    /// What must hold.
    pub expect: Deferred<Expectation>,
    /// A situation in which it must not.
    pub control: Control,
    /// An answer that is a real no, though it is about the caller.
    pub refused: Option<Deferred<Expectation>>,
    /// Reads what `send` must leave as it was.
    pub unchanged: Option<Lookup>,
}

/// The check with its control's overrides applied.
#[derive(Clone, Debug)]
pub struct Control {
    /// What comes first.
    pub prelude: Prelude,
    /// What to do.
    pub send: Steps,
    /// The variables that the control sets itself.
    pub overrides: Vars,
}

const KEYS: KeySet = keys! { "check":
    /// One case for each of these values.
    each: Any,
    /// What to do.
    send (required): Steps,
    /// What must hold.
    expect (required): Expectation,
    /// A situation in which `expect` must say no.
    control (required): Table(&CONTROL_KEYS),
    /// The answer that means no. With it, the check can fail on a 401 or a 429.
    refused: Expectation,
    /// Reads what `send` must leave as it was, and the control must change.
    unchanged: Lookup,
};

const CONTROL_KEYS: KeySet = keys! { "control":
    /// Other values for variables.
    vars: Variables,
    /// Steps in place of the check's `before`.
    before: Steps,
    /// Steps in place of the check's `send`.
    send: Steps,
};

pub(super) const KIND: Kind = Kind {
    about: "Any other promise, with a control of its own.",
    keys: &KEYS,
    phase: Phase::Harmless,
    case_names: &[],
    read,
};

fn read(table: &mut Table<'_>, prelude: &Prelude, reader: &mut Reader) -> Option<Promise> {
    let each: Option<Deferred<Vec<Value>>> = table.optional("each", reader);
    let cases = each
        .as_ref()
        .and_then(|each| each.render(&reader.scope).ok())
        .map_or(1, |values| values.len() as u64);
    let (send, expect): (_, Option<Deferred<Expectation>>) = reader.scoped(|reader| {
        (
            reader.repeated(cases, |reader| table.required::<Steps>("send", reader)),
            table.required("expect", reader),
        )
    });
    let refused = table.optional("refused", reader);
    let unchanged = Lookup::read_unchanged(table, reader);
    let prepares_with_value = (prelude.vars.sources(prelude.before.sent_names())).contains("value");
    if let Some(send) = send
        .as_ref()
        .filter(|_| table.has("each") && !prepares_with_value)
    {
        prelude.require_use_of(&["value"], send, table, reader);
    }
    let Some(control) = table.node("control") else {
        if !table.misspells("control") {
            table
                .problem(
                    "control",
                    "this check has no control, so nothing shows that it could fail",
                    reader,
                )
                .help(
                    "add a case in which `expect` must not hold, as in control = { vars \
                     = { … } } or { send = { … } }",
                );
        }
        return None;
    };
    let sought = expect.as_ref().map(sought_names).unwrap_or_default();
    let control = Control::read(
        control,
        prelude,
        &send.clone().unwrap_or_default(),
        sought,
        reader,
    );
    Some(Promise::Check(Box::new(Check {
        each,
        send: send?,
        expect: expect?,
        control: control?,
        refused,
        unchanged,
    })))
}

/// The variables that say what must be absent. A control may change these alone, to something that
/// must be there.
fn sought_names(expect: &Deferred<Expectation>) -> Names {
    let looks_for_absence =
        (expect.outline()).is_none_or(|it| it.clauses().any(Clause::is_about_absence));
    if looks_for_absence {
        expect.names()
    } else {
        Names::new()
    }
}

impl Check {
    /// Whether the control changes only what `expect` looks for.
    pub fn control_changes_only_the_sought(&self, prelude: &Prelude) -> bool {
        let mut sought = sought_names(&self.expect);
        sought.append(&mut prelude.vars.sources(sought.clone()));
        let Control {
            overrides,
            send,
            prelude: own,
        } = &self.control;
        !differ(send, &self.send)
            && !differ(&own.before, &prelude.before)
            && overrides.defined().all(|name| sought.contains(name))
    }

    /// Whether the control has steps of its own in place of `send`.
    pub fn control_has_own_send(&self) -> bool {
        differ(&self.control.send, &self.send)
    }
}

impl Control {
    fn read(
        node: &Node,
        prelude: &Prelude,
        send: &Steps,
        sought: Names,
        reader: &mut Reader,
    ) -> Option<Self> {
        Table::read(
            node,
            "a control (it overrides `vars`, `before` or `send`)",
            &[&CONTROL_KEYS],
            reader,
            |table, reader| {
                let overrides = table
                    .node("vars")
                    .map(|vars| Vars::unevaluated(vars, reader))
                    .unwrap_or_default();
                let constants: Vec<_> = overrides
                    .defined()
                    .map(|name| reader.constant(name).cloned())
                    .collect();
                let before = table.node("before");
                let own = Prelude::declare(
                    overrides.clone(),
                    before.filter(|before| !before.members().is_empty()),
                    reader,
                );
                let own_send = table.node("send").map(|node| Steps::read(node, reader));
                let control = Self {
                    prelude: Prelude {
                        vars: prelude.vars.overridden(&overrides),
                        before: if before.is_some() {
                            own.before
                        } else {
                            prelude.before.clone()
                        },
                    },
                    send: own_send.unwrap_or(Some(send.clone()))?,
                    overrides,
                };
                let has_other_steps =
                    differ(&control.send, send) || differ(&control.prelude.before, &prelude.before);
                let has_slip = node
                    .entries()
                    .iter()
                    .any(|entry| !["vars", "before", "send"].contains(&entry.name()));
                if reader.is_checking()
                    && send.last().is_some()
                    && !has_slip
                    && !has_other_steps
                    && !control.changes_a_used_variable(prelude, &constants, sought, reader)
                {
                    reader
                        .problem(
                            node,
                            "this control changes nothing that is sent, so it is the check \
                         over again",
                        )
                        .help(
                            "give it another `send` or `before`, or another value for a \
                         variable that they use",
                        );
                }
                Some(control)
            },
        )
    }

    /// `constants` holds what each overridden variable was before, where that is known.
    fn changes_a_used_variable(
        &self,
        prelude: &Prelude,
        constants: &[Option<Value>],
        mut sought: Names,
        reader: &Reader,
    ) -> bool {
        let mut sent = self.send.sent_names();
        sent.append(&mut sought);
        sent.append(&mut self.prelude.before.sent_names());
        self.overrides.0.iter().zip(constants).any(|(entry, was)| {
            let name = entry.name();
            let others = Vars(
                self.prelude
                    .vars
                    .0
                    .iter()
                    .filter(|other| other.name() != name)
                    .cloned()
                    .collect(),
            );
            let is_random = entry.value.names().contains("random");
            let is_rewritten = !prelude
                .vars
                .0
                .iter()
                .any(|own| own.name() == name && own.value == entry.value);
            let is_other_value = was.is_none() || was.as_ref() != reader.constant(name);
            others.sources(sent.clone()).contains(name)
                && (is_random || is_rewritten && is_other_value)
        })
    }
}

/// Whether two lists of steps do different things. How their answers are awaited does not count.
fn differ(ours: &Steps, theirs: &Steps) -> bool {
    let doings = |steps: &Steps| -> Vec<_> {
        steps
            .node
            .members()
            .iter()
            .map(|step| step.without(&["timeout", "expect"]))
            .collect()
    };
    doings(ours) != doings(theirs)
}
