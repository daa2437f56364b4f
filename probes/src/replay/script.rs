//! Puts a bug's script together: what it needs, its steps, and the undos that run when it ends.

use std::time::Duration;

use fencepost_drivers::Framing;
use fencepost_evidence::{Bug, Class, Masker, visible};
use fencepost_specs::{Action, Names, Part, Scope, Session, Step, Steps, TargetConfig};

use super::{
    Performed, Trail, Unscriptable,
    action::{ActionWriter, texts},
    extraction::Extraction,
    shell::{comment, quoted, stop},
    symbols::Symbols,
};

/// Shell functions with a blank line between them. A script gets those that it calls.
const TOOLS: &str = include_str!("tools.sh");
const SHORTEST_SLEEP: Duration = Duration::from_millis(10);

const HEAD: &str = r#"#
# Repeats the steps that led to this bug, prints the last answer, and undoes what it made.
# The target must be running. Exit code 2 means that the script did not get through.
set -u

stop() {
    echo "stopped: $1" >&2
    exit 2
}

give_up() {
    echo "stopped: a script cannot repeat this bug, because $1. This command can:" >&2
    RERUN >&2
    exit 2
}"#;

const PREAMBLE: &str = r#"work=$(mktemp -d)
undos=
finish() {
    code=$?
    for undo in $undos; do
        ("$undo") || { echo "an undo failed: something may be left behind" >&2; code=2; }
    done
    rm -rf "$work"
    exit "$code"
}
trap finish EXIT
trap 'exit 130' INT TERM"#;

pub(crate) struct BugScript<'s> {
    setting: &'s TargetConfig,
    masker: &'s Masker,
    symbols: Symbols<'s>,
    lines: Vec<String>,
    undos: Vec<String>,
    unwritten: Vec<UnwrittenUndo>,
    /// The names that any of the steps captures.
    to_capture: Names,
}

/// An undo that is not written yet.
struct UnwrittenUndo {
    number: usize,
    steps: Steps,
    scope: Scope,
}

#[derive(Clone, Copy, PartialEq)]
enum ScriptReadiness {
    Required,
    Waived,
}

impl<'s> BugScript<'s> {
    pub fn new(setting: &'s TargetConfig, masker: &'s Masker, run: &str) -> Self {
        Self {
            setting,
            masker,
            symbols: Symbols::new(masker, run, setting.url.as_ref().map(|url| url.as_str())),
            lines: Vec::new(),
            undos: Vec::new(),
            unwritten: Vec::new(),
            to_capture: Names::new(),
        }
    }

    /// The script for `bug`, which is masked already and which the last step of `case` shows. Where a
    /// shell cannot do just what the run did, it stops and prints the command `rerun`.
    pub fn write(self, bug: &Bug, set_up: &Trail, case: &Trail, rerun: &str) -> String {
        let body = (self.body(bug, set_up, case))
            .unwrap_or_else(|why| format!("give_up {}\n", quoted(&why.to_string())));
        let (title, advice) = (comment(&bug.title), say(&format!("  {rerun}")));
        format!(
            "#!/bin/sh\n{title}\n{}\n\n{body}",
            HEAD.replace("RERUN", &advice)
        )
    }

    fn body(mut self, bug: &Bug, set_up: &Trail, case: &Trail) -> Result<String, Unscriptable> {
        let steps = [set_up.steps()?, case.steps()?].concat();
        let captures = steps.iter().flat_map(|performed| &performed.step.captures);
        self.to_capture = captures.map(|(name, _)| name.clone()).collect();
        for (index, performed) in steps.iter().enumerate() {
            let later = steps.get(index + 1..).unwrap_or_default();
            self.performed(performed, later.is_empty())?;
            if let Some(undo) = &performed.step.undo {
                let number = index + 1;
                self.lines.push(format!(
                    "if succeeded; then undos=\"undo_{number} $undos\"; fi"
                ));
                self.unwritten.push(UnwrittenUndo {
                    number,
                    steps: undo.steps.clone(),
                    scope: performed.after.clone(),
                });
            }
            self.write_undos(
                &performed.after,
                if later.is_empty() {
                    ScriptReadiness::Waived
                } else {
                    ScriptReadiness::Required
                },
            );
            if performed.class == Some(Class::Succeeded) && !later.is_empty() {
                let line = "succeeded || stop 'this step succeeded in the run'";
                self.lines.push(line.to_owned());
            }
        }
        Ok(self.assemble(bug))
    }

    fn performed(&mut self, performed: &Performed, is_last: bool) -> Result<(), Unscriptable> {
        let Performed {
            step,
            before,
            after,
            ..
        } = performed;
        self.lines.push(String::new());
        if performed.waited >= SHORTEST_SLEEP {
            self.lines
                .push(format!("sleep {}", performed.waited.as_secs() + 1));
        }
        let session = self.step(step, before, performed.framing)?;
        for ((name, _), extraction) in step.captures.iter().zip(&performed.extractions) {
            let was_made =
                performed.class == Some(Class::Succeeded) || before.get(name) != after.get(name);
            match (after.get(name).filter(|_| was_made), extraction) {
                (Some(value), _) if value.to_text().is_empty() => {}
                // What the run was refused may be granted now, and then it must be undone.
                (None, Some(extraction)) if step.undo.is_some() && after.get(name).is_none() => {
                    let variable = self.symbols.capture(name, None, before);
                    self.assign(&variable, Some(extraction), &session)?;
                }
                (None, _) => {}
                (Some(_), None) if is_last && step.undo.is_none() => {}
                (Some(value), extraction) => {
                    let variable = self.symbols.capture(name, Some(value), before);
                    self.assign(&variable, extraction.as_ref(), &session)?;
                }
            }
        }
        Ok(())
    }

    /// Writes `step`, and gives the session that it used.
    fn step(
        &mut self,
        step: &Step,
        scope: &Scope,
        framing: Framing,
    ) -> Result<Session, Unscriptable> {
        let size = |action: &Action| -> u64 {
            texts(action)
                .iter()
                .map(|text| self.symbols.unmarked_size(text))
                .sum()
        };
        // A template that computes with a capture does not pass its marker on, and the size shows that.
        let action = match (step.render(&self.symbols.marked(scope)), step.render(scope)) {
            (Ok(marked), Ok(plain))
                if size(&marked) != size(&plain) && !self.symbols.has_unknown() =>
            {
                return Err(Unscriptable::Value);
            }
            (Ok(action), _) | (_, Ok(action)) => action,
            (Err(_), Err(_)) => return Err(Unscriptable::Value),
        };
        self.symbols.learn(scope)?;
        let timeout = step.timeout.render(scope).unwrap_or(self.setting.timeout);
        let mut writer = ActionWriter {
            symbols: &mut self.symbols,
            setting: self.setting,
            location: step.location().to_string(),
            framing,
            timeout_seconds: timeout.as_secs_f64(),
        };
        let mut lines = writer.lines(&action)?;
        self.lines
            .push(format!("{} >&2", say(&self.masker.mask(&step.summary()))));
        self.lines.append(&mut self.symbols.guards(&lines.concat()));
        self.lines.append(&mut lines);
        Ok(match action {
            Action::Http(request) => request.session,
            _ => Session::None,
        })
    }

    fn assign(
        &mut self,
        variable: &str,
        extraction: Option<&Extraction>,
        session: &Session,
    ) -> Result<(), Unscriptable> {
        let command = extraction.and_then(|it| it.command(session, self.masker));
        let command = command.ok_or(Unscriptable::Capture)?;
        self.lines.push(format!("{variable}=$({command}) || :"));
        Ok(())
    }

    /// Writes the undos that have all their variables in `latest`, or with `Readiness::Waived`, all of them.
    /// A sign-up is often undone with the token of the login that follows it.
    fn write_undos(&mut self, latest: &Scope, readiness: ScriptReadiness) {
        for mut undo in std::mem::take(&mut self.unwritten) {
            let needed = &undo.steps.sent_names() - &undo.steps.captured();
            for name in &needed {
                if let (None, Some(value)) = (undo.scope.get(name), latest.get(name)) {
                    undo.scope.set(name, value.clone());
                }
            }
            let is_awaited =
                |name: &String| undo.scope.get(name).is_none() && self.to_capture.contains(name);
            if readiness == ScriptReadiness::Required && needed.iter().any(is_awaited) {
                self.unwritten.push(undo);
                continue;
            }
            let main = std::mem::take(&mut self.lines);
            if self.unperformed(&undo.steps, &undo.scope).is_err() {
                let location = undo.steps.last().map(|step| step.location().to_string());
                let advice = format!("do the undo at {} by hand", location.unwrap_or_default());
                self.lines = vec![stop(&advice)];
            }
            self.symbols.forget_unknown();
            let lines = std::mem::replace(&mut self.lines, main);
            self.undos.push(format!(
                "undo_{}() {{\n    {}\n}}",
                undo.number,
                lines.join("\n    ")
            ));
        }
    }

    /// Writes steps whose answers have not been seen.
    fn unperformed(&mut self, steps: &Steps, scope: &Scope) -> Result<(), Unscriptable> {
        for part in steps.parts() {
            match part {
                Part::Use(vars, steps) => {
                    let mut inner = self.symbols.marked(scope);
                    vars.define(&mut inner).map_err(|_| Unscriptable::Value)?;
                    self.unperformed(steps, &inner)?;
                }
                Part::Step(step) => {
                    let session = self.step(step, scope, Framing::Length)?;
                    // With an `expect` of its own, a refusal may be what the spec wants.
                    self.lines.extend(
                        step.expect
                            .is_none()
                            .then(|| "succeeded || return".to_owned()),
                    );
                    for (name, capture) in &step.captures {
                        let extraction = capture
                            .render(scope)
                            .ok()
                            .and_then(|it| Extraction::of(&it, None));
                        let variable = self.symbols.capture(name, None, scope);
                        self.assign(&variable, extraction.as_ref(), &session)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn assemble(self, bug: &Bug) -> String {
        let outcome = [
            String::new(),
            say(&format!("expected:   {}", bug.expected)),
            say(&format!("in the run: {}", bug.actual)),
            "echo \"now:        status $status\"".to_owned(),
            "reply | head -c 2000 | LC_ALL=C tr -d '\\000-\\010\\013-\\037'".to_owned(),
            "echo\n".to_owned(),
        ];
        let body = [
            self.symbols
                .definitions(&[&self.undos[..], &self.lines].concat().concat())
                .join("\n"),
            PREAMBLE.to_owned(),
            self.undos.join("\n\n"),
        ];
        let body: Vec<_> = body.into_iter().filter(|part| !part.is_empty()).collect();
        let body = [body.join("\n\n"), self.lines.join("\n"), outcome.join("\n")].join("\n");
        let tools: Vec<_> = TOOLS
            .trim_end()
            .split("\n\n")
            .filter(|tool| is_called(tool, &body))
            .collect();
        format!("{}\n\n{body}", tools.join("\n\n"))
    }
}

fn say(text: &str) -> String {
    format!("printf '%s\\n' {}", quoted(&visible(text)))
}

fn is_called(tool: &str, body: &str) -> bool {
    let name = tool.lines().find_map(|line| line.split_once("() {"));
    name.is_some_and(|(name, _)| {
        let mut words = body.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
        words.any(|word| word == name)
    })
}
