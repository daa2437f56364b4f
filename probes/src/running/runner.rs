//! One tester's means of acting: its drivers, its folder and what it owes.

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
};

use fencepost_drivers::Drivers;
use fencepost_evidence::{Attachment, Event, Exchange, Folder, Observation};
use fencepost_specs::{Scope, Setting};

use super::{Case, Shared};
use crate::cleanup::Debts;

pub(crate) struct Runner<'a> {
    pub shared: &'a Shared<'a>,
    pub tester: String,
    pub setting: Arc<Setting>,
    pub drivers: Drivers,
    /// Where exchanges go. Finishing a dead run's clean-up leaves that run's evidence as it is.
    pub folder: Option<RefCell<Folder>>,
    pub debts: Debts,
    /// The variables that each case starts from.
    pub scope: RefCell<Scope>,
    cases: Cell<u64>,
}

impl<'a> Runner<'a> {
    pub fn new(
        shared: &'a Shared<'a>,
        tester: &str,
        setting: &Arc<Setting>,
        folder: Option<Folder>,
        debts: Debts,
    ) -> Self {
        Self {
            shared,
            tester: tester.to_owned(),
            setting: Arc::clone(setting),
            drivers: Drivers::new(setting, &shared.clients)
                .with_display(shared.options.display)
                .with_browser(&shared.options.browser),
            folder: folder.map(RefCell::new),
            debts,
            scope: RefCell::default(),
            cases: Cell::new(0),
        }
    }

    /// Opens a case, with a `unique` of its own.
    pub fn case<'r>(&'r self, probe: &'r str, label: impl Into<String>) -> Case<'r> {
        let id = self.next_id();
        let label = label.into();
        (self.shared.emit)(Event::Working {
            tester: self.tester.clone(),
            what: probe.to_owned(),
            case: self.shared.mask(&label),
        });
        let mut scope = self.scope.borrow().clone();
        if let Some(prefix) = scope.get("prefix") {
            scope.set(
                "unique",
                format!("{}-{id}", prefix.to_text()).as_str().into(),
            );
        }
        Case::new(self, id, probe, label, scope)
    }

    pub fn next_id(&self) -> u64 {
        self.cases.set(self.cases.get() + 1);
        self.cases.get()
    }

    /// Masks `observation`, and files it with its attachments.
    pub fn log(&self, observation: &Observation, probe: &str, case: &str) -> Exchange {
        let mut exchange = Exchange::of(
            observation,
            probe,
            case,
            &mut self.shared.masker.borrow_mut(),
        );
        let Some(folder) = &self.folder else {
            return exchange;
        };
        let line = folder.borrow().next_line();
        exchange.files = observation
            .attachments
            .iter()
            .map(|attachment| self.attach(&format!("files/{line}-"), attachment))
            .collect();
        self.shared.require(folder.borrow_mut().log(&mut exchange));
        exchange
    }

    /// Writes `attachment` under a name that starts with `stem`, and gives that name.
    pub fn attach(&self, stem: &str, attachment: &Attachment) -> String {
        let masked;
        let (name, content) = match attachment {
            Attachment::Screenshot(png) => (format!("{stem}screenshot.png"), png.as_slice()),
            Attachment::Text { name, text } => {
                self.shared.masker.borrow_mut().learn_from_text(text);
                masked = self.shared.mask(text);
                (format!("{stem}{name}"), masked.as_bytes())
            }
        };
        if let Some(folder) = &self.folder {
            self.shared
                .require(folder.borrow_mut().write(&name, content));
        }
        name
    }
}
