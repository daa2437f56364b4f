//! Which variables go into which part of a list of steps.

use super::{Driver, Part, Step, Steps, Variant};
use crate::{Deferred, Names, read::Node};

impl Part {
    /// The variables that go into what it sends.
    pub fn sent_names(&self) -> Names {
        self.names(&Step::sent_names)
    }

    fn names(&self, of_step: &dyn Fn(&Step) -> Names) -> Names {
        match self {
            Self::Step(step) => of_step(step),
            Self::Use(vars, steps) => vars.sources(steps.names(of_step)),
        }
    }
}

impl Step {
    fn sent_names(&self) -> Names {
        let mut names = self.action.names();
        if matches!(self.driver(), Driver::Http | Driver::WebSocket) {
            names.append(&mut self.setting.defaults.names());
        }
        names
    }

    fn names_under(&self, keys: &[&str]) -> Names {
        let nodes = keys.iter().filter_map(|key| self.action.get(key));
        nodes.flat_map(Node::names).collect()
    }
}

impl Steps {
    /// The variables that go into what is sent.
    pub fn sent_names(&self) -> Names {
        self.names(&Step::sent_names)
    }

    /// The variables that go into what is sent, or into what is expected of it.
    pub(crate) fn checked_names(&self) -> Names {
        let expected = |step: &Step| step.expect.iter().flat_map(Deferred::names).collect();
        &self.sent_names() | &self.names(&expected)
    }

    /// The variables that go into a body that can be sent without stating its length.
    pub fn streamed_names(&self) -> Names {
        self.framed_names(Variant::Chunked)
    }

    /// The variants that wrap the value differently, as the drivers of these steps declare them.
    pub fn framings(&self) -> impl Iterator<Item = Variant> {
        let declared = self.iter().flat_map(|step| step.conventions().framings);
        itertools::Itertools::unique(declared.map(|(variant, _)| *variant))
    }

    /// The variables that go into what `variant` wraps.
    pub fn framed_names(&self, variant: Variant) -> Names {
        self.names(&|step| {
            let framings = step.conventions().framings.iter();
            let keys = framings.filter(|(declared, _)| *declared == variant);
            keys.flat_map(|(_, keys)| step.names_under(keys)).collect()
        })
    }

    /// The variables that go into a form.
    pub fn form_names(&self) -> Names {
        self.names(&|step| step.names_under(&["form"]))
    }

    /// The variables that stand alone somewhere in a JSON body, and so keep their type there.
    pub fn typed_names(&self) -> Names {
        let names = self.parts().iter().flat_map(|part| match part {
            Part::Step(step) => {
                let message = step
                    .action
                    .get("message")
                    .filter(|it| !it.entries().is_empty());
                let json = step.action.get("json").or(message);
                json.map(Node::lone_names).unwrap_or_default()
            }
            Part::Use(vars, steps) => vars.originals(steps.typed_names()),
        });
        names.collect()
    }

    fn names(&self, of_step: &dyn Fn(&Step) -> Names) -> Names {
        let parts = self.parts().iter();
        self.outside_repeat(parts.flat_map(|part| part.names(of_step)).collect())
    }
}
