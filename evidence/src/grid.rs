//! The grid of an access probe: a row for each route, and a column for each actor.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::CaseResult;

/// Who got what on which route.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Grid {
    /// The actors' names.
    pub actors: Vec<String>,
    /// One for each route that was tried.
    pub rows: Vec<GridRow>,
}

/// One route of a grid.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GridRow {
    /// Its method and its path, as the spec writes them.
    pub route: String,
    /// One for each actor, in order.
    pub cells: Vec<GridCell>,
}

/// One actor's try at one route.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GridCell {
    /// What the spec promises.
    pub promised: Promised,
    /// Whether that held.
    pub result: CaseResult,
    /// The answer's status, if there was an answer.
    pub status: Option<i32>,
}

/// What a spec promises an actor on a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Promised {
    /// The request succeeds.
    Allowed,
    /// It is denied.
    Denied,
}

impl GridCell {
    /// A cell with these parts.
    pub fn new(promised: Promised, result: CaseResult, status: Option<i32>) -> Self {
        Self {
            promised,
            result,
            status,
        }
    }
}
