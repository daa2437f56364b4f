//! Makes a request that creates a record work while another such record is there.
//!
//! A document seldom says which fields are unique. A constant in one would be refused as soon as a
//! parent has it.

use itertools::Itertools;

use super::{
    explorer::{ApiCall, Explorer, Tenure},
    field::Field,
};
use crate::draft::{fill::Fill, request::DraftRequest};

/// How many fresh values are tried one at a time.
const MOST_TRIED: usize = 14;

impl<'d> Explorer<'_, 'd> {
    /// If the request of `call` cannot be sent twice, this gives it the fresh values that it takes for that.
    pub async fn avoid_conflicts(&mut self, call: &mut ApiCall<'d>, fields: &[Field<'d>]) {
        let freshened = self.freshened(&call.request, fields);
        let may_create = self.operation(call.id).writes() && self.dedicated(call).is_none();
        if !may_create || freshened.is_empty() {
            return;
        }
        // Where records cannot be removed, the one of the first request is still there.
        let (template, earlier) = (call.request.clone(), self.parents.len());
        let twin = match call.created.as_ref().and_then(|it| it.remove.as_ref()) {
            Some(_) => self.make(call, template.clone(), Tenure::Dedicated).await,
            None => None,
        };
        for request in [template].into_iter().chain(freshened) {
            let effect = self.attempt(call, &request).await;
            if effect.reply.is_success() {
                if effect.leftover.is_none() {
                    call.request = request;
                }
                break;
            }
        }
        if let Some(twin) = twin {
            self.remove(twin).await;
        }
        self.parents.truncate(earlier);
    }

    /// `request` with a fresh value in place of one of its constants, and at last in place of all.
    pub fn freshened(&self, request: &DraftRequest, fields: &[Field<'d>]) -> Vec<DraftRequest> {
        let is_constant = |field: &&Field<'d>| {
            matches!(field.value(request), Some(Fill::Text(_) | Fill::Token(_)))
        };
        let (mut each, mut all) = (Vec::new(), request.clone());
        for field in fields.iter().filter(is_constant) {
            let values = self.sampler(300).fresh_values(&field.schema, field.name);
            if let Some(value) = values.first() {
                field.set(&mut all, value.clone());
            }
            each.extend(values.into_iter().map(|value| {
                let mut one = request.clone();
                field.set(&mut one, value);
                one
            }));
        }
        let mut others = each.into_iter().take(MOST_TRIED).collect_vec();
        others.extend((others.len() > 1).then_some(all));
        others
    }
}
