//! What the proxy does in one run: it notes the sizes that a script sends, and plants at most one fault.
//!
//! A wrong answer to a value is the app's own answer to a value of another size, so it looks as the app's answers do,
//! and whatever else is wrong with the request still shows. A wrong answer to an attempt is an earlier one, repeated.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use bytes::Bytes;
use fencepost_drivers::{Interceptor, Upstream};
use fencepost_verdicts::grade::{AppRecord, EdgeFlaw, GradedEdge};
use futures_util::future::LocalBoxFuture;
use http::{HeaderValue, Request, Response, StatusCode, header::CONTENT_TYPE};
use rust_decimal::Decimal;

use super::{
    attempts::{Attempts, SenderTraits},
    size::Sizing,
    watched::{AppAnswer, Counting, WatchedProbe},
};

const MOST_ATTEMPTS: usize = 200_000;

/// The latest reply of each sort to each budget's attempts, by the budget's name.
pub(super) type Replies = BTreeMap<(String, AppAnswer), Response<Bytes>>;

pub(super) struct Planter<'p> {
    probes: &'p [WatchedProbe],
    fault: Option<(&'p GradedEdge, EdgeFlaw)>,
    /// The field that tells callers apart for the faulty budget.
    caller_field: String,
    seen: RefCell<Seen>,
}

#[derive(Default)]
struct Seen {
    sizes: BTreeMap<String, BTreeSet<Decimal>>,
    attempts: BTreeMap<String, Attempts>,
    replies: Replies,
    /// For each caller, the attempts that a strict budget has allowed, or that a lax one should not have.
    counts: BTreeMap<Option<u64>, u64>,
}

impl<'p> Planter<'p> {
    /// `healthy` is what the same script did to a healthy app, and `replies` are from the spec's own run.
    pub fn new(
        probes: &'p [WatchedProbe],
        fault: Option<(&'p GradedEdge, EdgeFlaw)>,
        healthy: &AppRecord,
        replies: Replies,
    ) -> Self {
        let caller_field = fault.and_then(|(edge, _)| healthy.caller_fields.get(&edge.probe));
        Self {
            probes,
            fault,
            caller_field: caller_field.cloned().unwrap_or_default(),
            seen: RefCell::new(Seen {
                replies,
                ..Seen::default()
            }),
        }
    }

    pub fn finish(self) -> (AppRecord, Replies) {
        let Seen {
            sizes,
            mut attempts,
            replies,
            ..
        } = self.seen.into_inner();
        let mut record = AppRecord::default();
        record.sizes = sizes;
        for probe in self.probes {
            if let (Counting::Attempts(max), Some(attempts)) =
                (&probe.counting, attempts.remove(&probe.name))
            {
                let field = attempts.caller_field(*max);
                let numbers = attempts.numbers(&field).into_iter().map(Decimal::from);
                record.sizes.insert(probe.name.clone(), numbers.collect());
                record.caller_fields.insert(probe.name.clone(), field);
            }
        }
        // An app that locks with a 401 or a 200 says that for other reasons too.
        let status = |name: &String, answer| Some(replies.get(&(name.clone(), answer))?.status());
        let locks = self.probes.iter().filter_map(|probe| {
            status(&probe.name, AppAnswer::Refused)
                .filter(|it| Some(*it) != status(&probe.name, AppAnswer::Accepted))
        });
        record.lock_statuses = locks.map(|it| it.as_u16()).collect();
        (record, replies)
    }

    fn watching(&self, request: &Request<Bytes>) -> impl Iterator<Item = &'p WatchedProbe> {
        let (method, path) = (request.method().as_str(), request.uri().path());
        self.probes
            .iter()
            .filter(move |probe| probe.route.matches(method, path))
    }

    /// Sends `request` on as it is, and notes what the app made of it.
    async fn pass_on(&self, request: &Request<Bytes>, app: &Upstream) -> Option<Response<Bytes>> {
        let reply = app.send(request.clone()).await?;
        let mut seen = self.seen.borrow_mut();
        for (probe, answer) in self
            .watching(request)
            .filter_map(|it| Some((it, it.answer_in(&reply)?)))
        {
            let name = probe.name.clone();
            match &probe.counting {
                Counting::Size(sizing) => {
                    let size = sizing
                        .carrier
                        .read(request)
                        .and_then(|value| sizing.size_of(&value));
                    seen.sizes.entry(name).or_default().extend(size);
                }
                Counting::Attempts(_) => {
                    seen.replies.insert((name.clone(), answer), reply.clone());
                    let Attempts(attempts) = seen.attempts.entry(name).or_default();
                    attempts.extend(
                        (attempts.len() < MOST_ATTEMPTS)
                            .then(|| (SenderTraits::of(request), answer)),
                    );
                }
            }
        }
        Some(reply)
    }

    async fn misjudge_value(
        &self,
        (probe, sizing): (&WatchedProbe, &Sizing),
        (edge, flaw): (&GradedEdge, EdgeFlaw),
        request: &Request<Bytes>,
        app: &Upstream,
    ) -> Option<Response<Bytes>> {
        let is_affected = |value: &_| {
            sizing
                .size_of(value)
                .is_some_and(|size| edge.is_affected(flaw, size))
        };
        let Some(value) = sizing.carrier.read(request).filter(is_affected) else {
            return self.pass_on(request, app).await;
        };
        let wanted = match flaw {
            EdgeFlaw::Strict => AppAnswer::Refused,
            EdgeFlaw::Lax | EdgeFlaw::Unenforced => AppAnswer::Accepted,
            EdgeFlaw::Crash => {
                let reply = self.pass_on(request, app).await?;
                return Some(if probe.answer_in(&reply) == Some(AppAnswer::Refused) {
                    crash()
                } else {
                    reply
                });
            }
        };
        let mut reply = None;
        let values = sizing
            .resized(&value, WatchedProbe::size_for(edge, wanted))
            .into_iter();
        for changed in values.filter_map(|value| sizing.carrier.write(request, value)) {
            reply = app.send(changed).await;
            if reply.as_ref().and_then(|it| probe.answer_in(it)) == Some(wanted) {
                break;
            }
        }
        match reply {
            Some(reply) => Some(reply),
            None => self.pass_on(request, app).await,
        }
    }

    async fn misjudge_attempt(
        &self,
        (probe, max): (&WatchedProbe, u64),
        flaw: EdgeFlaw,
        request: &Request<Bytes>,
        app: &Upstream,
    ) -> Option<Response<Bytes>> {
        let caller = SenderTraits::of(request).by(&self.caller_field);
        let repeat = |answer| {
            self.seen
                .borrow()
                .replies
                .get(&(probe.name.clone(), answer))
                .cloned()
        };
        let count = || {
            self.seen
                .borrow()
                .counts
                .get(&caller)
                .copied()
                .unwrap_or_default()
        };
        let is_locked_early = || flaw == EdgeFlaw::Strict && count() + 1 >= max;
        if is_locked_early() {
            return repeat(AppAnswer::Refused);
        }
        let reply = self.pass_on(request, app).await?;
        let allowed = match (probe.answer_in(&reply), flaw) {
            // Attempts that were sent side by side have been counted meanwhile.
            (Some(AppAnswer::Accepted), _) if is_locked_early() => {
                return repeat(AppAnswer::Refused);
            }
            (Some(AppAnswer::Accepted), EdgeFlaw::Strict) => Some(reply),
            (Some(AppAnswer::Refused), EdgeFlaw::Crash) => return Some(crash()),
            (Some(AppAnswer::Refused), EdgeFlaw::Unenforced) => repeat(AppAnswer::Accepted),
            (Some(AppAnswer::Refused), EdgeFlaw::Lax) if count() == 0 => {
                repeat(AppAnswer::Accepted)
            }
            _ => return Some(reply),
        };
        *self.seen.borrow_mut().counts.entry(caller).or_default() += 1;
        allowed
    }
}

impl Interceptor for Planter<'_> {
    fn wants(&self, method: &str, path: &str) -> bool {
        self.probes
            .iter()
            .any(|probe| probe.route.matches(method, path))
    }

    fn answer<'a>(
        &'a self,
        request: Request<Bytes>,
        app: &'a Upstream,
    ) -> LocalBoxFuture<'a, Option<Response<Bytes>>> {
        Box::pin(async move {
            let faulty = self
                .watching(&request)
                .find(|it| self.fault.is_some_and(|(edge, _)| edge.probe == it.name));
            let Some((probe, fault)) = faulty.zip(self.fault) else {
                return self.pass_on(&request, app).await;
            };
            match &probe.counting {
                Counting::Size(sizing) => {
                    self.misjudge_value((probe, sizing), fault, &request, app)
                        .await
                }
                Counting::Attempts(max) => {
                    self.misjudge_attempt((probe, *max), fault.1, &request, app)
                        .await
                }
            }
        })
    }
}

fn crash() -> Response<Bytes> {
    let mut reply = Response::new(Bytes::from_static(b"Internal Server Error"));
    *reply.status_mut() = StatusCode::INTERNAL_SERVER_ERROR;
    reply
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
    reply
}
