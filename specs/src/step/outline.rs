//! What steps would do, as far as the spec shows it before anything has run.

use super::{Action, Part, Step, Steps};
use crate::{Names, Scope, Value, Vars, template::is_variable};

impl Scope {
    /// Defines as `placeholder` each of `names` that only a run can give.
    pub fn fill_in(&mut self, names: &Names, placeholder: &Value) {
        for name in names.iter().filter(is_variable) {
            if self.get(name).is_none() {
                self.set(name, placeholder.clone());
            }
        }
    }
}

impl Vars {
    /// Defines in `scope` those that can be made with `placeholder` for what only a run can give.
    pub fn outline(&self, scope: &mut Scope, placeholder: &Value) {
        for entry in &self.0 {
            scope.fill_in(&entry.value.names(), placeholder);
            Self(vec![entry.clone()]).define(scope).ok();
        }
    }
}

impl Steps {
    /// Each step that can be rendered with `placeholder` for what only a run can give, and its action.
    pub fn outline(&self, scope: &Scope, placeholder: &Value) -> Vec<(&Step, Action)> {
        let actions = self.parts().iter().flat_map(|part| {
            let mut scope = scope.clone();
            match part {
                Part::Step(step) => {
                    scope.fill_in(&part.sent_names(), placeholder);
                    Vec::from_iter(step.render(&scope).map(|action| (&**step, action)))
                }
                Part::Use(vars, steps) => {
                    vars.outline(&mut scope, placeholder);
                    steps.outline(&scope, placeholder)
                }
            }
        });
        actions.collect()
    }
}
