//! Numbers as people say them.

/// A time in milliseconds.
pub(crate) fn time(ms: u64) -> String {
    match ms {
        ..1000 => format!("{ms} ms"),
        _ => format!("{} s", (ms / 10) as f64 / 100.0),
    }
}

/// `count` with its noun: "1 write", "2 writes".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn millis(duration: std::time::Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
