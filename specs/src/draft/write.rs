//! Lays out the draft: its notes, its target and its entries.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use url::Url;

use super::{
    Draft, DraftError,
    fill::{Fill, Keys, assignment, keys},
    probe::{BoundProbe, Footprint},
    sample::PASSWORD,
    security::Credential,
};

/// A longer table or list gets a line for each of its parts.
const LINE: usize = 100;
/// In bytes. A larger spec would not load.
const LARGEST_DRAFT: usize = 15 << 20;

#[derive(Default)]
pub(super) struct SpecWriter {
    draft: Draft,
    entries: String,
    /// How often each name has been given out.
    names: HashMap<String, usize>,
    variables: BTreeSet<String>,
    needs_bearer: bool,
}

impl SpecWriter {
    pub fn untested(&mut self, name: &str, reason: &str) -> Result<(), DraftError> {
        let name = self.fresh_name(&format!("{name} (left out)"));
        self.add_untested(&name, reason)
    }

    pub fn probe(&mut self, name: &str, probe: BoundProbe) -> Result<(), DraftError> {
        let name = self.fresh_name(name);
        let mut text = String::new();
        if probe.footprint == Footprint::Data {
            text += "# Creates or changes data, and has no `undo`.\n";
        }
        text += &section(
            "[[limit]]",
            &[keys([("name", Fill::text(&name))]), probe.keys].concat(),
        );
        self.variables.extend(probe.variables);
        self.needs_bearer |= probe.needs_bearer;
        if !probe.gaps.is_empty() {
            self.add_untested(&name, &probe.gaps.join("; "))?;
            return self.add(
                &text
                    .lines()
                    .map(|line| format!("# {line}\n"))
                    .collect::<String>(),
            );
        }
        self.draft.limits += 1;
        (self.draft.leave_data).extend((probe.footprint == Footprint::Data).then_some(name));
        self.add(&text)
    }

    pub fn finish(mut self, title: &str, url: Option<Url>) -> Draft {
        let mut notes = vec![format!(
            "Drafted from the OpenAPI document of {}.",
            one_line(title)
        )];
        if url.is_none() {
            notes.push("The document names no server, so run it with --url.".to_owned());
        }
        for variable in &self.variables {
            notes.push(format!("To sign in, run it with --var {variable}=…"));
        }
        if !self.draft.leave_data.is_empty() {
            notes.push("Some probes leave data behind. Run it on a copy of the app, or add `undo` to them.".to_owned());
        }
        if self.draft.untested > 0 {
            notes.push(
                "To finish an [[untested]] entry, replace it with the commented probe below it."
                    .to_owned(),
            );
        }
        let mut text: String = notes.iter().map(|note| format!("# {note}\n")).collect();

        let address = url
            .iter()
            .map(|url| ("url", Fill::text(url.as_str().trim_end_matches('/'))));
        let bearer = self
            .needs_bearer
            .then(|| ("bearer", Credential::Bearer.value("token")));
        let target: Keys = address
            .chain(bearer)
            .map(|(key, value)| (key.to_owned(), value))
            .collect();
        if !target.is_empty() {
            text += &format!("\n{}", section("[target]", &target));
        }
        if self.entries.contains("{{ password }}") {
            let password = keys([("password", Fill::Template(PASSWORD.to_owned()))]);
            text += &format!("\n{}", section("[vars]", &password));
        }
        if self.entries.is_empty() {
            // An empty entry list cannot be past the limit on a draft's size.
            self.add_untested("limits", "the document bounds no value of any request")
                .ok();
        }
        Draft {
            text: text + &self.entries,
            url,
            credentials: self.variables.into_iter().collect(),
            ..self.draft
        }
    }

    fn add_untested(&mut self, name: &str, reason: &str) -> Result<(), DraftError> {
        self.draft.untested += 1;
        let entry = keys([
            ("name", Fill::text(name)),
            ("reason", Fill::text(one_line(reason))),
        ]);
        self.add(&section("[[untested]]", &entry))
    }

    fn add(&mut self, entry: &str) -> Result<(), DraftError> {
        self.entries.extend(["\n", entry]);
        match self.entries.len() {
            ..=LARGEST_DRAFT => Ok(()),
            _ => Err(DraftError::Expands),
        }
    }

    fn fresh_name(&mut self, wanted: &str) -> String {
        let mut name = one_line(wanted);
        loop {
            let uses = self.names.entry(name.clone()).or_default();
            *uses += 1;
            match *uses {
                1 => return name,
                number => name = format!("{name} #{number}"),
            }
        }
    }
}

pub(super) fn section(header: &str, keys: &Keys) -> String {
    format!("{header}\n{}\n", keys.iter().map(laid_out).join("\n"))
}

fn laid_out(entry: &(String, Fill)) -> String {
    let (line, (key, value)) = (assignment(entry), entry);
    let lines = |parts: Vec<String>| parts.iter().map(|part| format!("  {part},\n")).join("");
    match value {
        Fill::Table(keys) if line.len() > LINE => format!(
            "{key} = {{\n{}}}",
            lines(keys.iter().map(assignment).collect())
        ),
        Fill::List(all) if line.len() > LINE => format!(
            "{key} = [\n{}]",
            lines(all.iter().map(Fill::to_string).collect())
        ),
        _ => line,
    }
}

/// `text` without what would end a comment, or disguise it in an editor.
pub(super) fn one_line(text: &str) -> String {
    let is_unruly =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(is_unruly, " ")
}
