//! The plainest promise there is, for tests whose subject is something else.

use super::{Mock, Reply, Request};

/// A spec with one limit, `notes`: at most 50 characters.
pub const NOTES: &str = r#"
[[limit]]
name = "notes"
max = 50
unit = "chars"
send = { post = "/notes", json = { text = "{{ value }}" } }
"#;

impl Request {
    /// The number of characters in the note that [`NOTES`] sent.
    pub fn note_length(&self) -> usize {
        self.string("text").chars().count()
    }
}

impl Mock {
    /// Accepts notes of up to `max` characters, so [`NOTES`] passes if that is 50.
    pub fn notes(max: usize) -> Self {
        Self::start(move |request| Reply::accept_if(request.note_length() <= max))
    }
}
