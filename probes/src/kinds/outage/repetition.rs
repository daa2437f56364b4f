//! Runs the same steps many times within one case.

use fencepost_specs::Value;

use crate::running::CaseRun;

/// One of many runs of the same steps within `case`, with its own `index` and `attempt`.
pub(super) fn repetition<'r>(case: &CaseRun<'r>, label: &str, index: usize) -> CaseRun<'r> {
    let mut repetition = case.clone();
    label.clone_into(&mut repetition.label);
    number(&mut repetition, index);
    repetition
}

pub(super) fn number(case: &mut CaseRun<'_>, index: usize) {
    case.scope.set("index", Value::number(index));
    case.scope.set("attempt", Value::number(index + 1));
}
