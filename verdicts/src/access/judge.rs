//! Puts the verdicts on the routes together, as claims and as a grid.

use fencepost_evidence::{Grid, GridCell, GridRow, Promised};
use fencepost_specs::{Access, Permission};
use itertools::Itertools;

use super::route::{AccessTry, RouteObservations};
use crate::{
    admission::Admission,
    claim::ClaimKind,
    judgement::{Judgement, case},
    proof::{ClaimVerdict, ControlEvidence, decide},
    words::counted,
};

/// What `signed_in` gave each actor with credentials, and a caller with none.
#[derive(Debug)]
pub struct RollCall {
    actors: Vec<(String, Admission)>,
    nobody: (String, Admission),
}

/// All that an access probe saw.
#[derive(Debug)]
#[non_exhaustive]
pub struct AccessObservations<'a> {
    access: &'a Access,
    first: RollCall,
    /// Each route that has been tried.
    pub routes: Vec<RouteObservations<'a>>,
    /// The roll call after them, or why there is none.
    pub last: Result<RollCall, String>,
}

impl RollCall {
    /// The answers to the named `actors`, and to `nobody`.
    pub fn new(actors: Vec<(String, Admission)>, nobody: Admission) -> Self {
        Self {
            actors,
            nobody: ("a request with no credentials".to_owned(), nobody),
        }
    }

    /// `when` says which roll call it is.
    fn verdict(&self, when: &str) -> ClaimVerdict {
        let (who, nobody) = &self.nobody;
        let mut pairs = self.actors.iter().array_combinations();
        let twins =
            pairs.find(|[(_, one), (_, other)]| one.is_let_in() && one.headers == other.headers);
        let test = |(who, it): &(String, Admission)| it.test_let_in(who);
        match decide(test, &self.actors, ControlEvidence::Observed(&self.nobody)).or_not_tested() {
            ClaimVerdict::NotTested(seen) if !self.actors.iter().all(|(_, it)| it.is_let_in()) => {
                ClaimVerdict::NotTested(format!(
                    "an actor is not signed in {when}, and would be denied anything; check the \
                     credentials and `signed_in` ({seen})"
                ))
            }
            ClaimVerdict::NotTested(reason) if !nobody.is_let_in() => ClaimVerdict::NotTested(
                format!("`denied` does not hold at `signed_in` for {reason}"),
            ),
            _ if !nobody.is_kept_out() => ClaimVerdict::NotTested(format!(
                "at `signed_in`, {who} got {} and not `denied`, so it does not show who is signed \
                 in; choose a route that needs credentials",
                nobody.brief()
            )),
            _ if let Some([(one, _), (other, _)]) = twins => ClaimVerdict::NotTested(format!(
                "{one} and {other} send the same credentials, so the app cannot tell them apart"
            )),
            verdict => verdict,
        }
    }
}

impl<'a> AccessObservations<'a> {
    /// Starts from the `first` roll call. Unless that holds, no route can show anything.
    pub fn new(access: &'a Access, first: RollCall) -> Result<Self, Box<Judgement>> {
        match first.verdict("at the start") {
            ClaimVerdict::NotTested(reason) => Err(Box::new(Judgement::not_tested(reason))),
            _ => Ok(Self {
                access,
                first,
                routes: Vec::new(),
                last: Err("the run ended before `signed_in` was asked again".to_owned()),
            }),
        }
    }

    /// The verdicts.
    pub fn judge(&self) -> Judgement {
        let signed_in = match &self.last {
            Ok(last) => last.verdict("at the end"),
            Err(reason) => ClaimVerdict::NotTested(reason.clone()),
        };
        let mut judgement = Judgement::default();
        judgement.add(ClaimKind::SignedIn, signed_in.clone());
        let change = self
            .routes
            .iter()
            .find_map(RouteObservations::allowed_change);
        let mut grid = Grid::default();
        grid.actors.clone_from(&self.access.actors);
        for route in &self.routes {
            let mut row = GridRow::default();
            row.route.clone_from(&route.route.name);
            for (actor, own) in route.tries.iter().enumerate() {
                let verdicts = self.verdicts(route, actor, own, change.as_ref());
                row.cells
                    .push(add_cell(&mut judgement, route, actor, verdicts, &signed_in));
            }
            grid.rows.push(row);
        }
        let cells = || grid.rows.iter().flat_map(|row| &row.cells);
        let count = |promised| cells().filter(|it| it.promised == promised).count();
        judgement.summary = format!(
            "{} by {}: {} allowed and {} denied, as declared",
            counted(grid.rows.len() as u64, "route"),
            counted(grid.actors.len() as u64, "actor"),
            count(Promised::Allowed),
            count(Promised::Denied),
        );
        judgement.grid = Some(grid);
        judgement
    }

    /// The claims of which one try is a case, each with its verdict.
    fn verdicts(
        &self,
        route: &RouteObservations<'_>,
        actor: usize,
        own: &AccessTry,
        change: Option<&(String, &AccessTry)>,
    ) -> Vec<(ClaimKind, ClaimVerdict)> {
        if permission(route, actor) == Permission::Allowed {
            let verdict = route.allowed(actor, &own.admission, &self.first.nobody.1);
            return vec![(ClaimKind::Allowed, verdict)];
        }
        let denied = route.denied(actor, &own.admission);
        // A request that was let in is one bug, whatever it changed.
        let is_let_in = matches!(denied, ClaimVerdict::Broken(_)) && own.admission.is_let_in();
        let unchanged = self.access.unchanged.as_ref().filter(|_| !is_let_in);
        let unchanged =
            unchanged.map(|_| (ClaimKind::Unchanged, route.unchanged(actor, own, change)));
        [(ClaimKind::Denied, denied)]
            .into_iter()
            .chain(unchanged)
            .collect()
    }
}

fn permission(route: &RouteObservations<'_>, actor: usize) -> Permission {
    (route.route.requests.get(actor)).map_or(Permission::Denied, |(it, _)| *it)
}

/// Adds the `verdicts` on one try to `judgement`, and gives the try's place in the grid.
fn add_cell(
    judgement: &mut Judgement,
    route: &RouteObservations<'_>,
    actor: usize,
    verdicts: Vec<(ClaimKind, ClaimVerdict)>,
    signed_in: &ClaimVerdict,
) -> GridCell {
    let own = route.tries.get(actor).map(|it| &it.admission);
    let mut worst = signed_in.clone();
    for (claim, verdict) in verdicts {
        // If an actor's credentials have died, only what got through still shows anything.
        let got_through = claim != ClaimKind::Allowed && matches!(verdict, ClaimVerdict::Broken(_));
        let verdict = match signed_in.is_proved() || got_through {
            true => verdict,
            false => signed_in.clone(),
        };
        if let ClaimVerdict::Broken(breach) = &verdict {
            judgement.bugs.push((**breach).clone());
        }
        if verdict.is_worse_than(&worst) {
            worst = verdict.clone();
        }
        judgement.keep_worse(claim, verdict);
    }
    let got = own.map(Admission::brief).unwrap_or_default();
    let (result, note) = worst.as_case(&got);
    judgement.cases.push(case(&route.cell(actor), result, note));
    let promised = match permission(route, actor) {
        Permission::Allowed => Promised::Allowed,
        Permission::Denied => Promised::Denied,
    };
    GridCell::new(promised, result, own.and_then(|it| it.attempt.status()))
}
