//! `[[site]]`: what a sweep saw, and what that shows.

mod judge;
mod links;
mod observations;
#[cfg(test)]
mod tests;

pub use judge::SiteBug;
pub use observations::{
    Arrival, Destination, PageSource, SiteObservations, Visit, without_fragment,
};
