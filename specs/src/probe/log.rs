//! `[[log]]`: what the app wrote.

use super::{Kind, Phase, Prelude, Promise};
use crate::{
    Steps,
    read::{Entry, KeySet, Node, Read, Reader, Table, keys},
};

/// A promise about what the target logs during the run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Log {
    /// The texts that must not be in it.
    pub lacks: Vec<String>,
    /// Whether it is searched for the testers' secrets.
    pub secrets: LoggedSecrets,
    /// The steps that make the target log `unique`.
    pub marker: Steps,
}

/// What a `[[log]]` makes of a secret in the log.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LoggedSecrets {
    /// It does not look for any.
    Ignored,
    /// It is a bug.
    Forbidden,
}

const KEYS: KeySet = keys! { "log":
    /// Texts that must not be in the log.
    lacks: OneOrMany(&Text),
    /// Whether no tester's secret may be in the log.
    secrets: Flag,
    /// Steps that make the app log {{ unique }}. The default is a request for a made-up path.
    marker: Steps,
};

pub(super) const KIND: Kind = Kind {
    about: "What the app wrote to its log.",
    keys: &KEYS,
    phase: Phase::Last,
    case_names: &[],
    read,
};

fn read(table: &mut Table<'_>, prelude: &Prelude, reader: &mut Reader) -> Option<Promise> {
    let mut lacks: Vec<String> = table.optional("lacks", reader).unwrap_or_default();
    lacks.sort();
    lacks.dedup();
    let secrets = match table.optional("secrets", reader) {
        Some(true) => LoggedSecrets::Forbidden,
        _ => LoggedSecrets::Ignored,
    };
    let is_misspelt = table.misspells("lacks") || table.misspells("secrets");
    if lacks.is_empty() && secrets == LoggedSecrets::Ignored && !is_misspelt {
        (table.problem("lacks", "this [[log]] looks for nothing", reader))
            .help(r#"add lacks = ["Traceback"], or secrets = true"#);
    }
    if lacks.iter().any(|text| text.trim().is_empty()) {
        table.problem("lacks", "every log has an empty text in it", reader);
    }
    let marker = match table.node("marker") {
        Some(marker) => Steps::read(marker, reader)?,
        None => default_marker(table, reader)?,
    };
    if !prelude.vars.sources(marker.sent_names()).contains("unique") {
        (table.problem(
            "marker",
            "`marker` never sends `unique`, so the log cannot show it",
            reader,
        ))
        .help("put {{ unique }} into something that the app logs");
    }
    Some(Promise::Log(Box::new(Log {
        lacks,
        secrets,
        marker,
    })))
}

fn default_marker(table: &Table<'_>, reader: &mut Reader) -> Option<Steps> {
    if reader.setting.url.is_none() {
        (table.problem(
            "marker",
            "with no `url` in [target], a [[log]] needs a `marker`",
            reader,
        ))
        .help("add a step that makes the app log {{ unique }}");
        return None;
    }
    let text = |text| Node::string(text, table.node.location.clone());
    let (key, value) = (text("get"), text("/{{ unique }}"));
    Steps::read(&table.node.with_entries([Entry { key, value }]), reader)
}
