//! Enforces the limits, as bent by the planted faults.

use axum::http::StatusCode;

use crate::refusal::{Refusal, Result};
use crate::{Defect, Fault, Flaw, Limit, Options};

pub(crate) struct Rules {
    pub(crate) options: Options,
}

impl Rules {
    pub(crate) fn has(&self, defect: Defect) -> bool {
        self.options.faults.contains(&Fault::Defect(defect))
    }

    pub(crate) fn flawed(&self, limit: Limit, flaw: Flaw) -> bool {
        self.options.faults.contains(&Fault::Limit(limit, flaw))
    }

    pub(crate) fn declared(&self, limit: Limit) -> u64 {
        limit.declared(&self.options)
    }

    /// The last size that is really accepted.
    pub(crate) fn edge(&self, limit: Limit) -> u64 {
        let declared = self.declared(limit);
        let moved = self.options.faults.iter().find_map(|fault| match *fault {
            Fault::Limit(of, flaw) if of == limit => match flaw {
                Flaw::OneLess => Some(declared.saturating_sub(1)),
                Flaw::OneMore => Some(declared.saturating_add(1)),
                Flaw::Unenforced if limit == Limit::Password => Some(0),
                Flaw::Unenforced => Some(u64::MAX),
                Flaw::CountsKib => Some(declared.saturating_mul(1024) / 1000),
                Flaw::CountsMib => Some(declared.saturating_mul(1024 * 1024) / 1_000_000),
                _ => None,
            },
            _ => None,
        });
        moved.unwrap_or(declared)
    }

    /// Refuses a size that is past the limit's edge.
    pub(crate) fn check(&self, limit: Limit, size: u64) -> Result<()> {
        let (fits, side) = match limit {
            Limit::Password => (size >= self.edge(limit), "least"),
            _ => (size <= self.edge(limit), "most"),
        };
        if fits {
            return Ok(());
        }
        if self.flawed(limit, Flaw::Crash) {
            return Err(Refusal::crash());
        }
        let status = match limit {
            Limit::Upload => StatusCode::PAYLOAD_TOO_LARGE,
            Limit::Logins | Limit::Address | Limit::Quota => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        let reason = format!("at {side} {} {}", self.declared(limit), limit.unit());
        Err(Refusal::new(status, reason))
    }

    /// The size of a text in the unit that the limit really counts.
    pub(crate) fn measure(&self, limit: Limit, text: &str) -> u64 {
        if self.flawed(limit, Flaw::CountsBytes) {
            text.len() as u64
        } else if self.flawed(limit, Flaw::CountsUtf16) {
            text.encode_utf16().count() as u64
        } else if self.flawed(limit, Flaw::CountsChars) {
            text.chars().count() as u64
        } else {
            declared_size(limit, text)
        }
    }

    /// How much of an accepted value is kept.
    pub(crate) fn kept(&self, limit: Limit) -> usize {
        match limit {
            _ if !self.flawed(limit, Flaw::Cut) => usize::MAX,
            Limit::Notes => 2048,
            Limit::Details => 4096,
            Limit::Events => 256,
            Limit::Password => 8,
            _ => usize::try_from(self.declared(limit) / 2).unwrap_or(usize::MAX),
        }
    }

    /// The part of an accepted text that is kept.
    pub(crate) fn kept_text(&self, limit: Limit, text: &str) -> String {
        text.chars().take(self.kept(limit)).collect()
    }
}

/// The size of a text in the unit that the limit is declared in.
pub(crate) fn declared_size(limit: Limit, text: &str) -> u64 {
    match limit {
        Limit::Details => text.len() as u64,
        _ => text.chars().count() as u64,
    }
}
