//! One shell variable of a script: where it comes from, and how it is put into a request.

use base64::{Engine, engine::general_purpose::STANDARD};
use fencepost_specs::Text;

use super::shell::stop;

/// A variable, and the value from the run that it stands for.
pub(super) struct Symbol {
    pub name: String,
    pub value: String,
    pub source: SymbolSource,
}

#[derive(Clone, PartialEq)]
pub(super) enum SymbolSource {
    /// An earlier step of the script sets it.
    Capture,
    /// New letters and digits of the same length.
    Random,
    /// The environment, or else this word.
    Default(String),
    /// The environment. The text says what to put there.
    Required(String),
}

/// How a value is encoded where it stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ValueEncoding {
    Raw,
    Url,
    Json,
    Base64,
}

impl Symbol {
    pub fn is_in(&self, shell: &str) -> bool {
        shell.contains(&format!("\"${}\"", self.name))
    }

    pub fn definition(&self) -> Option<String> {
        let name = &self.name;
        Some(match &self.source {
            SymbolSource::Capture => return None,
            SymbolSource::Random => format!("{name}=$(fresh {})", self.value.len()),
            SymbolSource::Default(word) => self.or_else(&format!("{name}={word}")),
            SymbolSource::Required(what) => self.or_else(&stop(&format!("set {name} to {what}"))),
        })
    }

    pub fn or_else(&self, command: &str) -> String {
        format!("[ -n \"${{{}:-}}\" ] || {command}", self.name)
    }

    pub fn expansion(&self, place: ValueEncoding) -> String {
        let value = format!("${}", self.name);
        match (place, &self.source) {
            (ValueEncoding::Base64, _) => format!("$(in_base64 \"{value}\")"),
            (ValueEncoding::Raw, _) | (_, SymbolSource::Random) => value,
            (ValueEncoding::Url, _) => format!("$(in_url \"{value}\")"),
            (ValueEncoding::Json, _) => format!("$(in_json \"{value}\")"),
        }
    }
}

impl ValueEncoding {
    pub fn encode(self, value: &str) -> Vec<u8> {
        match self {
            Self::Raw => value.into(),
            Self::Base64 => STANDARD.encode(value).into(),
            Self::Url => Text::from(value).percent_encoded().to_bytes(),
            Self::Json => {
                let quoted = Text::from(value).json_quoted().to_bytes();
                quoted.get(1..quoted.len() - 1).unwrap_or_default().to_vec()
            }
        }
    }
}
