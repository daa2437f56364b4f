//! The credentials that an operation asks for, as variables.

use serde_json::Value as Json;

use super::{
    fill::Fill,
    names::variable,
    nodes::text,
    operation::{ApiOperation, InputPlace},
};

/// One credential of a request. The most convenient comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Credential<'d> {
    Bearer,
    /// `Authorization: <word> <token>`.
    Token(&'d str),
    Key(InputPlace<'d>, &'d str),
    Basic,
    /// Last, since a session usually wants a CSRF token too.
    Cookie(&'d str),
}

/// The easiest set of credentials that `operation` takes, each with the variable that the user gives it in.
pub(super) fn credentials<'d>(operation: &ApiOperation<'d>) -> Vec<(Credential<'d>, String)> {
    let document = operation.document;
    let schemes = &document.root["components"]["securitySchemes"];
    let requirements = operation
        .node
        .get("security")
        .unwrap_or(&document.root["security"]);
    let sets = document.members(requirements).filter_map(|requirement| {
        let names = document.entries(requirement);
        names
            .map(|(name, _)| Credential::of(document.resolve(&schemes[name])?))
            .collect()
    });
    let easiest: Vec<Credential<'d>> = sets.min().unwrap_or_default();
    let named = |credential: &Credential<'d>| {
        let shares = |other: &Credential<'d>| {
            other != credential && other.variable() == credential.variable()
        };
        let variable = match credential {
            Credential::Key(_, name) | Credential::Cookie(name) if easiest.iter().any(shares) => {
                // The ending has it masked.
                variable(&format!("{name}_key").replace("-Key_key", "_key"))
            }
            _ => credential.variable().to_owned(),
        };
        (*credential, variable)
    };
    easiest.iter().map(named).collect()
}

impl<'d> Credential<'d> {
    fn of(scheme: &'d Json) -> Option<Self> {
        let is = |key: &str, word: &str| {
            text(&scheme[key]).is_some_and(|found| found.eq_ignore_ascii_case(word))
        };
        let name = || text(&scheme["name"]);
        Some(match text(&scheme["type"])? {
            "http" if is("scheme", "basic") => Self::Basic,
            "http" | "oauth2" | "openIdConnect" => Self::Bearer,
            // drf-spectacular gives the word only in prose: `with required prefix "Token"`.
            "apiKey" if is("name", "authorization") => {
                let prefix = text(&scheme["description"])
                    .and_then(|prose| prose.split_once("prefix \"")?.1.split_once('"'));
                prefix.map_or(
                    Self::Key(InputPlace::Header, "Authorization"),
                    |(word, _)| Self::Token(word),
                )
            }
            "apiKey" if is("in", "query") => Self::Key(InputPlace::Query, name()?),
            "apiKey" if is("in", "cookie") => Self::Cookie(name()?),
            "apiKey" => Self::Key(InputPlace::Header, name()?),
            _ => return None,
        })
    }

    /// Its variable, unless another credential of the same request has that too.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Bearer | Self::Token(_) => "token",
            Self::Cookie(_) => "session_key",
            Self::Key(..) => "api_key",
            Self::Basic => "basic_secret",
        }
    }

    /// Its value in a request. Without the variable it is empty, so that the spec still loads.
    pub fn value(self, variable: &str) -> Fill {
        let given = match self {
            Self::Basic => Fill::expression(format_args!("{variable} | default(':')")),
            _ => Fill::expression(format_args!("{variable} | default('')")),
        };
        match self {
            Self::Token(word) => {
                Fill::Template(Fill::List(vec![Fill::text(word), given]).to_template(" "))
            }
            _ => given,
        }
    }
}
