//! The places in a request that can be changed one at a time.

use itertools::Itertools;

use crate::draft::{
    fill::Fill,
    leaf::JsonRoute,
    names::is_risky_flag,
    operation::{ApiOperation, InputPlace},
    request::DraftRequest,
    schema::{Schema, SchemaType},
};

const MOST_FIELDS: usize = 80;

/// A parameter, or a property near the top of the body.
pub(super) struct Field<'d> {
    pub input: usize,
    pub route: JsonRoute,
    pub name: &'d str,
    pub schema: Schema<'d>,
}

impl<'d> Field<'d> {
    pub fn all_of(operation: &ApiOperation<'d>) -> Vec<Self> {
        let inputs = operation.inputs.iter().enumerate();
        let inputs = inputs.filter(|(_, input)| input.place != InputPlace::Path);
        let mut fields: Vec<_> = inputs
            .map(|(input, it)| Self {
                input,
                route: JsonRoute::default(),
                name: it.name,
                schema: it.schema.clone(),
            })
            .collect();
        for next in 0..MOST_FIELDS {
            let Some(outer) = fields.get(next).filter(|it| it.route.0.len() < 2) else {
                continue;
            };
            let inner = outer.schema.properties.keys().map(|name| Self {
                input: outer.input,
                route: outer.route.to(Some(name)),
                name,
                schema: outer.schema.property(operation.document, name),
            });
            fields.extend(inner.filter(|it| !it.schema.is_read_only).collect_vec());
        }
        fields.retain(|it| !it.route.0.is_empty() || it.schema.properties.is_empty());
        fields.truncate(MOST_FIELDS);
        fields
    }

    pub fn value<'r>(&self, request: &'r DraftRequest) -> Option<&'r Fill> {
        request.get(self.input)?.at(&self.route)
    }

    /// Whether `request` has the object that it belongs in.
    pub fn has_place(&self, request: &DraftRequest) -> bool {
        let outer = JsonRoute(self.route.0.split_last().map_or(&[][..], |it| it.1).into());
        self.route.0.is_empty()
            || request
                .get(self.input)
                .and_then(|it| it.at(&outer))
                .is_some()
    }

    pub fn set(&self, request: &mut DraftRequest, value: Fill) {
        let whole = request.get(self.input).cloned().unwrap_or(Fill::table([]));
        request.set(self.input, whole.with(&self.route.0, value));
    }

    pub fn is_flag(&self) -> bool {
        self.schema.kind == SchemaType::Boolean && !is_risky_flag(self.name)
    }

    /// The flag as it is not by default, or not in `request`.
    pub fn flipped(&self, request: &DraftRequest) -> Fill {
        let is_on = match self.value(request) {
            Some(value) => *value == Fill::token(true),
            None => self.schema.examples.last().is_some_and(|it| **it == true),
        };
        Fill::token(!is_on)
    }
}
