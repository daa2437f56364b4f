//! The values of `each`, which may be made from what a case captures.

use fencepost_specs::{Deferred, MOST_ATTEMPTS, Names, Prelude, Scope, Value};
use fencepost_verdicts::{Cause, StepError};

use super::context::ProbeContext;
use crate::running::{CaseRun, ValueMaker};

pub(super) struct Each<'e> {
    source: &'e Deferred<Vec<Value>>,
    /// The names in it that differ from case to case. With none, the list is made once.
    per_case: Names,
    pub values: Vec<Value>,
}

impl<'e> Each<'e> {
    /// Lists the values. An empty list is an error, as there would be nothing to pass.
    pub async fn list(
        context: ProbeContext<'_>,
        source: &'e Deferred<Vec<Value>>,
    ) -> Result<Self, String> {
        let Prelude { vars, before } = context.prelude;
        let mut changing = before.captured();
        changing.extend(vars.defined().chain(["unique"]).map(str::to_owned));
        let per_case = &source.names() & &changing;
        let mut case = context.case("list");
        let prepared = if per_case.is_empty() {
            Ok(())
        } else {
            let (vars, _) = vars.split(["value", "index"].map(str::to_owned).into());
            case.prepare(
                &Prelude {
                    vars,
                    before: before.clone(),
                },
                None,
            )
            .await
        };
        let values = prepared.and_then(|()| Ok(source.render(&case.scope)?));
        case.end().await;
        match values.map_err(|error| error.reason)? {
            values if values.is_empty() => Err(
                "`each` is empty, so there is nothing to try; give it at least \
                    one value"
                    .to_owned(),
            ),
            values if values.len() as u64 > MOST_ATTEMPTS => {
                Err(format!("`each` can hold at most {MOST_ATTEMPTS} values"))
            }
            values => Ok(Self {
                source,
                per_case,
                values,
            }),
        }
    }

    /// Prepares `case` with the value at `index`.
    pub async fn prepare(
        &self,
        case: &mut CaseRun<'_>,
        prelude: &Prelude,
        index: usize,
    ) -> Result<(), StepError> {
        let make = |scope: &Scope| {
            let value = if self.per_case.is_empty() {
                self.values.get(index).cloned()
            } else {
                self.source.render(scope)?.get(index).cloned()
            };
            value.ok_or_else(|| {
                StepError::new(
                    Cause::WrongAnswer,
                    "`each` is shorter than it was at first; it must give the same \
                    number of values for every case",
                )
            })
        };
        case.scope.set("index", Value::number(index));
        case.prepare(
            prelude,
            Some(ValueMaker {
                needs: &self.per_case,
                make: &make,
            }),
        )
        .await
    }

    /// A name for the case of each value.
    pub fn labels(&self, context: ProbeContext<'_>) -> Vec<String> {
        self.values
            .iter()
            .map(|value| context.masker().quote(&value.to_string()))
            .collect()
    }
}
