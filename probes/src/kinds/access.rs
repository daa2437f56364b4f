//! `[[access]]`: asks who is signed in, sends every route as every actor, and asks again.

use std::cell::Cell;

use fencepost_specs::{Access, AccessRoute, Permission, Steps};
use fencepost_verdicts::{
    Admission, Effect, Judgement, StepError,
    access::{AccessObservations, AccessTry, RollCall, RouteObservations},
};
use itertools::Itertools;

use super::{attempt::until_available, context::ProbeContext, unchanged::FirstReading};
use crate::running::{Addressing, CaseRun, Polling, StepOptions};

struct AccessRun<'r> {
    context: ProbeContext<'r>,
    access: &'r Access,
    /// Whether a change has been seen to stay as it was, so that no clock makes it.
    is_steady: Cell<bool>,
}

pub(super) async fn run(context: ProbeContext<'_>, access: &Access) -> Judgement {
    let run = AccessRun {
        context,
        access,
        is_steady: Cell::new(false),
    };
    let first = run
        .roll_call()
        .await
        .map_err(|reason| Box::new(Judgement::not_tested(reason)));
    let mut seen = match first.and_then(|first| AccessObservations::new(access, first)) {
        Ok(seen) => seen,
        Err(judgement) => return *judgement,
    };
    for route in &access.routes {
        let mut tried = RouteObservations::new(route, &access.actors, run.round(route).await);
        if tried.needs_second_round() {
            tried.again = run.round(route).await;
        }
        if let Some(actor) = tried.let_in_with_a_page() {
            tried.made_up_path = Some(
                run.try_route(route, actor, Addressing::MadeUp)
                    .await
                    .admission,
            );
        }
        let looks_wrong = tried.looks_wrong();
        seen.routes.push(tried);
        if looks_wrong {
            context.checkpoint(seen.judge());
        }
    }
    seen.last = run.roll_call().await;
    seen.judge()
}

impl AccessRun<'_> {
    async fn roll_call(&self) -> Result<RollCall, String> {
        let mut case = self.context.case("signed in");
        // An actor's credentials may come from `before`.
        let roll_call = match case.prepare(self.context.prelude, None).await {
            Ok(()) => {
                let mut actors = Vec::new();
                for (name, steps) in &self.access.signed_in {
                    actors.push((name.clone(), self.ask(&case, name, steps).await));
                }
                Ok(RollCall::new(
                    actors,
                    self.ask(&case, "nobody", &self.access.signed_out).await,
                ))
            }
            Err(error) => Err(error.reason),
        };
        case.end().await;
        roll_call
    }

    async fn ask(&self, case: &CaseRun<'_>, actor: &str, steps: &Steps) -> Admission {
        let ask = async || {
            let mut case = case.clone();
            case.label = format!("signed in as {actor}");
            (self.context)
                .admission(
                    &mut case,
                    steps,
                    &self.access.answers,
                    StepOptions::default(),
                )
                .await
        };
        until_available(ask, Admission::outcome).await
    }

    /// One try by each actor. Those who are denied go first: where `before` makes nothing fresh, an allowed
    /// request could leave nothing to delete or to change.
    async fn round(&self, route: &AccessRoute) -> Vec<AccessTry> {
        let places = route.requests.iter().enumerate();
        let mut tries = Vec::new();
        for (actor, _) in places.sorted_by_key(|(_, (it, _))| *it == Permission::Allowed) {
            tries.push((
                actor,
                self.try_route(route, actor, Addressing::AsWritten).await,
            ));
        }
        tries.sort_by_key(|(actor, _)| *actor);
        tries.into_iter().map(|(_, it)| it).collect()
    }

    async fn try_route(
        &self,
        route: &AccessRoute,
        actor: usize,
        addressing: Addressing,
    ) -> AccessTry {
        let try_once = async || {
            let label = format!("{} as {}", route.name, self.access.actors[actor]);
            let mut case = self.context.case(label);
            let tried = self
                .try_in(&mut case, &route.requests[actor], addressing)
                .await;
            case.end().await;
            tried.unwrap_or_else(|error| AccessTry::new(error.into(), None))
        };
        until_available(try_once, |it| it.admission.outcome()).await
    }

    async fn try_in(
        &self,
        case: &mut CaseRun<'_>,
        (permission, steps): &(Permission, Steps),
        addressing: Addressing,
    ) -> Result<AccessTry, StepError> {
        case.prepare(self.context.prelude, None).await?;
        let baseline = match &self.access.unchanged {
            Some(lookup) => Some(FirstReading::take(case, lookup).await),
            None => None,
        };
        let options = StepOptions {
            addressing,
            polling: match permission {
                Permission::Allowed => Polling::Own,
                Permission::Denied => Polling::Never,
            },
            ..StepOptions::default()
        };
        let admission = (self.context)
            .admission(case, steps, &self.access.answers, options)
            .await;
        let effect = match baseline {
            Some(Ok(baseline)) => {
                let mut effect = baseline.effect().await;
                if *permission == Permission::Denied
                    && !admission.is_let_in()
                    && !self.is_steady.get()
                {
                    effect = baseline.confirm(effect).await;
                    self.is_steady.set(effect.is_change());
                }
                Some(effect)
            }
            Some(Err(error)) => Some(Effect::from(error)),
            None => None,
        };
        Ok(AccessTry::new(admission, effect))
    }
}
