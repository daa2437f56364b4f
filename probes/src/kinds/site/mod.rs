//! `[[site]]`: follows a site's links, looks at each page, and plants the controls.

mod frontier;
mod requests;
mod run;

pub(super) use run::run;
