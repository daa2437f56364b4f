//! What all the testers of one run have in common.

use std::{cell::RefCell, rc::Rc};

use fencepost_drivers::{Clients, TargetLog};
use fencepost_evidence::{Event, Excerpt, FolderError, Masker};
use fencepost_specs::{Scope, TemplateSecret, Text, Value};
use fencepost_verdicts::log::TesterSecrets;
use tokio_util::sync::CancellationToken as Interrupt;

use super::{ledger::Ledger, options::RunOptions, services::Services};

pub(crate) struct RunState<'a> {
    pub options: &'a RunOptions,
    pub interrupt: Interrupt,
    pub masker: RefCell<Masker>,
    /// Kept only for a `[[log]]`.
    pub tester_secrets: RefCell<Option<TesterSecrets>>,
    /// The logs of the testers' targets.
    pub target_logs: RefCell<Vec<Rc<TargetLog>>>,
    pub clients: Clients,
    pub ledger: Ledger,
    pub services: Services,
    /// The first failure to write evidence, which ends the run.
    pub failure: RefCell<Option<FolderError>>,
    pub emit: &'a dyn Fn(Event),
    /// Set in a discovery, where throttling and denials are never what is being tested.
    pub pacing: Option<&'a super::Pacing>,
}

impl<'a> RunState<'a> {
    pub fn new(
        options: &'a RunOptions,
        interrupt: &Interrupt,
        ledger: Ledger,
        emit: &'a dyn Fn(Event),
    ) -> Self {
        let (masker, clients, failure) = Default::default();
        Self {
            options,
            interrupt: interrupt.child_token(),
            masker,
            tester_secrets: RefCell::default(),
            target_logs: RefCell::default(),
            clients,
            ledger,
            services: Services::default(),
            failure,
            emit,
            pacing: None,
        }
    }

    /// Stops the run if evidence could not be written: results that nobody can check are worth little.
    pub fn require(&self, written: Result<(), FolderError>) {
        if let Err(error) = written {
            self.failure.borrow_mut().get_or_insert(error);
            self.interrupt.cancel();
        }
    }

    pub fn mask(&self, text: &str) -> String {
        self.masker.borrow().mask(text)
    }

    /// Text from a target or a spec, masked and short enough for a note.
    pub fn quote(&self, text: &str) -> String {
        self.masker.borrow().quote(text)
    }

    /// Learns `text` as a secret if `name` says that it is one.
    pub fn learn_field(&self, name: &str, text: &Text) {
        let mut masker = self.masker.borrow_mut();
        if masker.may_name_secret(name) {
            let text = text.lossy_head(Excerpt::HANDED_OVER);
            masker.learn_field(name, &text);
            self.learn_of_testers(|secrets| secrets.held.learn_field(name, &text));
        }
    }

    /// Tells the masker, and the record of the testers' secrets, what is and what is not a secret.
    pub fn tell_maskers(&self, tell: impl Fn(&mut Masker)) {
        tell(&mut self.masker.borrow_mut());
        self.learn_of_testers(|secrets| {
            [&mut secrets.held, &mut secrets.seen]
                .into_iter()
                .for_each(&tell)
        });
    }

    pub(super) fn learn_of_testers(&self, learn: impl Fn(&mut TesterSecrets)) {
        self.tester_secrets.borrow_mut().iter_mut().for_each(learn);
    }

    pub fn learn_variable(&self, name: &str, value: &Value) {
        let is_secret = self.masker.borrow().is_secret_name(name);
        value.visit_fields(name, &mut |key, text| {
            self.learn_field(if is_secret { name } else { key }, text)
        });
    }

    /// Learns what templates have read from the environment, and the keys that they have used since
    /// the last call.
    pub fn learn_from_templates(&self, scope: &Scope) {
        self.learn_secrets(scope, scope.new_secrets());
    }

    pub fn learn_scope(&self, scope: &Scope) {
        scope
            .iter()
            .for_each(|(name, value)| self.learn_variable(name, value));
        self.learn_secrets(scope, scope.secrets());
    }

    fn learn_secrets(&self, scope: &Scope, secrets: Vec<TemplateSecret>) {
        let mut masker = self.masker.borrow_mut();
        (scope.environment_read().values()).for_each(|value| masker.add(value));
        for secret in secrets {
            if (secret.source.as_ref()).is_none_or(|source| masker.holds_known_secret(source)) {
                masker.add(&secret.text);
                self.learn_of_testers(|secrets| secrets.held.add(&secret.text));
            }
        }
    }
}
