//! `[[limit]]`: a size or a range.

mod assess;
mod counting;
mod diagnosis;
mod judge;
mod measure;
mod observations;
mod precheck;
mod recipe;
mod stored;
#[cfg(test)]
mod testing;
mod trial;
mod works;

pub use assess::LimitFlaw;
pub use counting::measure_at_edge;
pub use diagnosis::Edge;
pub use judge::not_tested;
pub use measure::Measure;
pub use observations::{LimitObservations, TriedCase};
pub use precheck::Precheck;
pub use recipe::{Coverage, LimitCase, Side, ValueForm, ValueRecipe, is_inside, outward};
pub use stored::{Kept, ReadBack};
pub use trial::{Trial, Trials, amount};
pub use works::{WorksReply, WorksTrial};
