//! The verdicts on one route: for each actor, and for what each denied request changed.

use fencepost_specs::{AccessRoute, Permission};

use crate::{
    admission::{Admission, Reception},
    attempt::AttemptOutcome,
    proof::{Breach, ClaimVerdict, ControlEvidence, TestResult, decide},
    snapshot::Effect,
};

/// One actor's try at one route.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AccessTry {
    /// Its answer.
    pub admission: Admission,
    /// What `unchanged` shows of it.
    pub effect: Option<Effect>,
}

/// All that was seen of one route.
#[derive(Debug)]
#[non_exhaustive]
pub struct RouteObservations<'a> {
    pub(super) route: &'a AccessRoute,
    actors: &'a [String],
    /// Each actor's try, in the order of the actors.
    pub(super) tries: Vec<AccessTry>,
    /// The same once more, if something looked wrong.
    pub again: Vec<AccessTry>,
    /// An allowed actor's request to a path beside the route that cannot exist.
    pub made_up_path: Option<Admission>,
}

impl AccessTry {
    /// A try that got `admission` and had `effect`.
    pub fn new(admission: Admission, effect: Option<Effect>) -> Self {
        Self { admission, effect }
    }

    fn has_changed(&self) -> bool {
        self.effect.as_ref().is_some_and(Effect::is_change)
    }
}

impl<'a> RouteObservations<'a> {
    /// Starts from one try by each of `actors`.
    pub fn new(route: &'a AccessRoute, actors: &'a [String], tries: Vec<AccessTry>) -> Self {
        Self {
            route,
            actors,
            tries,
            again: Vec::new(),
            made_up_path: None,
        }
    }

    /// Whether something looks wrong that a passing condition could have caused.
    pub fn needs_second_round(&self) -> bool {
        let is_doubtful = |(permission, it): (Permission, &AccessTry)| match it.admission.alone() {
            Reception::KeptOut => permission == Permission::Allowed || it.has_changed(),
            Reception::Neither => true,
            Reception::LetIn | Reception::Unclear(_) => false,
        };
        !self.admitted(&self.tries).is_empty()
            && self.with_permissions(&self.tries).any(is_doubtful)
    }

    /// Whether it may hold a fail.
    pub fn looks_wrong(&self) -> bool {
        let mut tries = self.with_permissions(&self.tries);
        !self.again.is_empty()
            || tries.any(|(it, own)| it == Permission::Denied && own.admission.is_let_in())
    }

    /// An actor who was wrongly let in with an HTML page, which a catch-all route may have sent.
    pub fn let_in_with_a_page(&self) -> Option<usize> {
        self.with_permissions(&self.tries)
            .position(|(permission, it)| {
                permission == Permission::Denied && it.admission.attempt.is_accepted_with_a_page()
            })
    }

    fn with_permissions<'t>(
        &self,
        tries: &'t [AccessTry],
    ) -> impl Iterator<Item = (Permission, &'t AccessTry)> {
        self.route.requests.iter().map(|(it, _)| *it).zip(tries)
    }

    /// The tries of the allowed actors who got in, each with that actor's place.
    fn admitted<'t>(&self, tries: &'t [AccessTry]) -> Vec<(usize, &'t AccessTry)> {
        let places = self.with_permissions(tries).enumerate();
        places
            .filter(|(_, (permission, it))| {
                *permission == Permission::Allowed && it.admission.is_let_in()
            })
            .map(|(actor, (_, it))| (actor, it))
            .collect()
    }

    /// The allowed request that changed what `unchanged` reads, if one did.
    pub(super) fn allowed_change(&self) -> Option<(String, &AccessTry)> {
        let mut admitted = self.admitted(&self.tries).into_iter();
        let (actor, changing) = admitted.find(|(_, it)| it.has_changed())?;
        Some((self.cell(actor), changing))
    }

    /// The try of the actor at this place, in words.
    pub(super) fn cell(&self, actor: usize) -> String {
        format!("{} as {}", self.route.name, self.actor(actor))
    }

    fn actor(&self, actor: usize) -> &str {
        self.actors.get(actor).map_or("", String::as_str)
    }

    fn no_control(&self) -> String {
        let mut allowed = self.with_permissions(&self.tries).enumerate();
        let advice = "so a denial there shows nothing";
        match allowed.find(|(_, (permission, _))| *permission == Permission::Allowed) {
            Some((actor, (_, it))) => match it.admission.test_let_in(self.actor(actor)) {
                TestResult::No(seen) | TestResult::Unknown(seen) => format!(
                    "no allowed actor succeeds at {}, {advice}; check the route and `before` ({seen})",
                    self.route.name
                ),
                TestResult::Yes => String::new(),
            },
            None => format!(
                "nobody is allowed {}, {advice}; add an actor who is",
                self.route.name
            ),
        }
    }

    /// Whether the second round shows what the first did for `actor`, while an allowed actor got in.
    fn is_repeated(&self, actor: usize) -> bool {
        let pair = self.tries.get(actor).zip(self.again.get(actor));
        pair.is_some_and(|(first, second)| {
            first.admission.attempt.is_like(&second.admission.attempt)
        }) && !self.admitted(&self.again).is_empty()
    }

    fn unconfirmed(&self, actor: usize, seen: &Admission) -> TestResult {
        TestResult::Unknown(format!(
            "{} got {}, and a second round did not confirm that; let `before` make all that the route needs",
            self.cell(actor),
            seen.brief()
        ))
    }

    /// The verdict on the allowed `actor`. `denial` is an answer that kept someone out.
    pub(super) fn allowed(
        &self,
        actor: usize,
        own: &Admission,
        denial: &Admission,
    ) -> ClaimVerdict {
        if self.admitted(&self.tries).is_empty() {
            return ClaimVerdict::NotTested(self.no_control());
        }
        let case = (self.cell(actor), own);
        let test = |(who, it): &(String, &Admission)| match it.test_let_in(who) {
            TestResult::No(_) if *who == case.0 && !is_crash(it) && !self.is_repeated(actor) => {
                self.unconfirmed(actor, it)
            }
            result => result,
        };
        let control = ("a request with no credentials".to_owned(), denial);
        decide(test, [&case], ControlEvidence::Observed(&control)).or_broken(|_, _| {
            let (name, route) = (self.actor(actor), &self.route.name);
            own.wrongly_kept_out(format!(
                "{name} is allowed {route}, and gets {}",
                own.brief()
            ))
        })
    }

    /// The verdict on `actor`, who is not allowed.
    pub(super) fn denied(&self, actor: usize, own: &Admission) -> ClaimVerdict {
        let admitted = self.admitted(&self.tries);
        let answers: Vec<_> = admitted.iter().map(|(_, it)| &it.admission).collect();
        let case = (self.cell(actor), own);
        let test = |(who, it): &(String, &Admission)| match it.beside(&answers) {
            _ if *who != case.0 => it.test_kept_out(who, &answers),
            Reception::LetIn if self.is_catch_all(it, &answers) => TestResult::Unknown(format!(
                "{who} got an HTML page, and so does a made-up path; check the route's path"
            )),
            Reception::Neither if answers.is_empty() => TestResult::Unknown(self.no_control()),
            Reception::Neither if !is_crash(it) && !self.is_repeated(actor) => {
                self.unconfirmed(actor, it)
            }
            _ => it.test_kept_out(who, &answers),
        };
        let control = admitted
            .first()
            .map(|(by, it)| (self.cell(*by), &it.admission));
        let control = ControlEvidence::or_missing(control.as_ref(), &self.no_control());
        decide(test, [&case], control).or_broken(|_, _| {
            let (name, route, got) = (self.actor(actor), &self.route.name, own.brief());
            own.not_kept_out(match own.alone() {
                Reception::LetIn => format!("{name} can {route} ({got})"),
                _ => format!("{name} gets {got} for {route}, which is no denial"),
            })
        })
    }

    fn is_catch_all(&self, own: &Admission, admitted: &[&Admission]) -> bool {
        let other = admitted.first().unwrap_or(&own);
        let is_same_page = |made_up: &Admission| {
            let page = made_up.attempt.page()?;
            Some(page.has_all_of(own.attempt.page()?, other.attempt.page()?))
        };
        (self.made_up_path.as_ref())
            .is_some_and(|it| it.attempt.is_like(&own.attempt) && is_same_page(it) == Some(true))
    }

    /// The verdict on what the request of `actor`, who is not allowed, changed.
    pub(super) fn unchanged(
        &self,
        actor: usize,
        own: &AccessTry,
        control: Option<&(String, &AccessTry)>,
    ) -> ClaimVerdict {
        let case = (self.cell(actor), own);
        // With no `before`, the first round may have left nothing more to change.
        let is_refuted = self.again.get(actor).is_some_and(|it| !it.has_changed())
            && self
                .admitted(&self.again)
                .iter()
                .any(|(_, it)| it.has_changed());
        let test = |(who, it): &(String, &AccessTry)| match &it.effect {
            Some(_) if *who == case.0 && it.has_changed() && is_refuted => {
                TestResult::Unknown(format!(
                    "`unchanged` read differently after {who}, but not in a second round; \
                 something else may be using the app"
                ))
            }
            Some(effect) => effect.test(who),
            None => TestResult::Unknown(format!("{who}: {}", it.admission.reply())),
        };
        let reason = "no allowed request changes what `unchanged` reads, so it could not show a \
            change; read what the routes write";
        decide(test, [&case], ControlEvidence::or_missing(control, reason)).or_broken(|_, _| {
            let (name, route, got) = (self.actor(actor), &self.route.name, own.admission.brief());
            Breach {
                summary: format!("{name} gets {got} for {route}, and it takes effect all the same"),
                expected: "a denial that changes nothing".to_owned(),
                actual: own.effect.iter().map(Effect::to_string).collect(),
                exchange: own.admission.attempt.exchange(),
            }
        })
    }
}

/// A crash stands even if it happens once.
fn is_crash(admission: &Admission) -> bool {
    admission.outcome() == AttemptOutcome::Crashed
}
