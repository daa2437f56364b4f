//! One tester's means of acting: its drivers, its folder and its variables.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::Arc,
};

use fencepost_drivers::{Drivers, LogMark, TargetLog};
use fencepost_evidence::{Attachment, Event, Exchange, Folder, Observation, visible};
use fencepost_specs::{Names, Scope, TargetConfig};

use super::{
    history::History, page_notes::PageNotes, services::DownService, sign_ins::SignIns,
    state::RunState,
};

pub(crate) struct Runner<'a> {
    pub shared: &'a RunState<'a>,
    pub tester: String,
    pub setting: Arc<TargetConfig>,
    pub drivers: Drivers,
    /// Where exchanges go. Finishing a dead run's clean-up leaves that run's evidence as it is.
    pub folder: Option<RefCell<Folder>>,

    /// The variables that each case starts from.
    pub scope: RefCell<Scope>,
    /// The names that its steps have captured.
    pub captured: RefCell<Names>,
    /// The target's log, if that is known.
    pub target_log: Option<Rc<TargetLog>>,
    /// What the requests of the probe at hand have got, if that restarts anything.
    pub sign_ins: RefCell<Option<SignIns>>,
    /// How many of its steps have met a failure of the target.
    pub failures: Cell<u64>,
    /// How many of the drivers' changes to services have been waited for.
    pub(super) awaited_changes: Cell<usize>,
    pub(super) pages: RefCell<PageNotes>,
    /// Its exchanges, if a probe is to judge them.
    pub history: RefCell<Option<History>>,
    cases: Cell<u64>,
}

impl<'a> Runner<'a> {
    pub fn new(
        shared: &'a RunState<'a>,
        tester: &str,
        setting: &Arc<TargetConfig>,
        folder: Option<Folder>,
    ) -> Self {
        Self {
            shared,
            tester: tester.to_owned(),
            setting: Arc::clone(setting),
            drivers: Drivers::new(setting, &shared.clients)
                .with_display(shared.options.display)
                .with_browser(&shared.options.browser),
            folder: folder.map(RefCell::new),
            scope: RefCell::default(),
            captured: RefCell::default(),
            target_log: None,
            sign_ins: RefCell::default(),
            failures: Cell::new(0),
            awaited_changes: Cell::new(0),
            pages: RefCell::default(),
            history: RefCell::default(),
            cases: Cell::new(0),
        }
    }

    /// Tells whoever shows the progress what the tester is at.
    pub fn announce(&self, probe: &str, label: &str) {
        (self.shared.emit)(Event::Working {
            tester: self.tester.clone(),
            what: probe.to_owned(),
            case: self.shared.mask(label),
        });
    }

    /// Notes that a service which this tester disturbed did not come back.
    pub fn note_service_down(&self, reason: String) {
        let origin = self.setting.url.as_ref().map(|url| url.origin());
        self.shared.services.note_down(DownService {
            tester: self.tester.clone(),
            origin,
            reason,
        });
    }

    /// Why what this tester probes is down, if it is.
    pub fn target_down(&self) -> Option<String> {
        let origin = self.setting.url.as_ref().map(|url| url.origin());
        (self.shared.services)
            .down(|it| it.tester == self.tester || origin.is_some() && it.origin == origin)
    }

    /// Where the target's log is now.
    pub fn log_mark(&self) -> Option<LogMark> {
        self.target_log.as_ref().map(|log| log.mark())
    }

    pub fn next_id(&self) -> u64 {
        self.cases.set(self.cases.get() + 1);
        self.cases.get()
    }

    /// Masks `observation`, and files it with its attachments.
    pub fn log(&self, observation: &Observation, probe: &str, case: &str) -> Exchange {
        (self.shared).learn_of_testers(|secrets| secrets.seen.learn_from(observation));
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
            Attachment::NamedScreenshot(name, png) => {
                let name = self.shared.mask(name.strip_suffix(".png").unwrap_or(name));
                let safe = name.chars().take(50).map(|c| {
                    if c.is_alphanumeric() || c == '_' {
                        c
                    } else {
                        '-'
                    }
                });
                (
                    format!("{stem}{}.png", String::from_iter(safe)),
                    png.as_slice(),
                )
            }
            Attachment::Text { name, text } => {
                self.shared.masker.borrow_mut().learn_from_text(text);
                masked = visible(&self.shared.mask(text)).into_owned();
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
