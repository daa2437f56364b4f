//! Lays a limit out as a number line. Its stops are evenly spaced, not to scale: the sizes that
//! matter are one apart, and the next may be 2⁶⁴ away.

use serde::Serialize;
use serde_json::Number;

use crate::{CaseResult, Declared, Tested};

/// As many as fit on a page. The table below the line has every case.
const MOST_STOPS: usize = 10;

/// One size on the line.
#[derive(Debug, Serialize)]
pub(super) struct Stop<'a> {
    label: String,
    /// `min`, `max` or `upto`, where the spec declares one here.
    bounds: Vec<&'static str>,
    /// Whether the search found the real edge here.
    edge: bool,
    /// Whether the spec promises that this size is accepted.
    inside: bool,
    /// Whether sizes are skipped between the stop before and this one.
    after_gap: bool,
    /// The name of the first case at this size.
    case: Option<&'a str>,
    marks: Vec<(CaseResult, &'a str)>,
    #[serde(skip)]
    size: f64,
}

pub(super) fn stops(entry: &Tested) -> Vec<Stop<'_>> {
    let Some(declared) = entry.declared.as_ref().filter(|_| !entry.cases.is_empty()) else {
        return Vec::new();
    };
    let bounds = [
        ("min", &declared.min),
        ("max", &declared.max),
        ("upto", &declared.upto),
    ];
    let cases = (entry.cases.iter()).filter(|case| case.result != CaseResult::NotApplicable);
    let sizes = (bounds.iter().map(|(_, size)| *size))
        .chain([&entry.edge])
        .chain(cases.clone().map(|case| &case.size));
    let mut stops: Vec<_> = (sizes.flatten().map(|it| Stop::at(it, declared))).collect();
    stops.sort_by(|a, b| a.size.total_cmp(&b.size));
    stops.dedup_by_key(|stop| stop.size);

    for (name, size) in bounds {
        if let Some(stop) = find(&mut stops, size) {
            stop.bounds.push(name);
        }
    }
    if let Some(stop) = find(&mut stops, &entry.edge) {
        stop.edge = true;
    }
    for case in cases {
        if let Some(stop) = find(&mut stops, &case.size) {
            stop.case.get_or_insert(&case.case);
            stop.marks.push((case.result, &case.case));
        }
    }
    fold_far(&mut stops);
    thin_out(&mut stops);
    mark_gaps(&mut stops);
    stops
}

fn find<'s, 'a>(stops: &'s mut [Stop<'a>], size: &Option<Number>) -> Option<&'s mut Stop<'a>> {
    let size = size.as_ref()?.as_f64()?;
    let index = stops.partition_point(|stop| stop.size < size);
    stops.get_mut(index)
}

/// Puts neighbouring far cases that held on one stop, or they would crowd the bounds off a phone.
fn fold_far(stops: &mut Vec<Stop<'_>>) {
    let is_plain = |stop: &Stop<'_>| {
        let held = stop.marks.iter().all(|(it, _)| *it == CaseResult::Pass);
        held && stop.case == Some("far") && !stop.edge && stop.bounds.is_empty()
    };
    stops.dedup_by(|next, kept| {
        let folds = is_plain(next) && is_plain(kept);
        if folds {
            kept.marks.append(&mut next.marks);
            "…".clone_into(&mut kept.label);
        }
        folds
    });
}

/// Keeps the bounds and the edge, then their neighbours and the first fails.
fn thin_out(stops: &mut Vec<Stop<'_>>) {
    stops.sort_by_key(|stop| {
        let is_landmark = stop.edge || !stop.bounds.is_empty();
        let is_neighbour = matches!(stop.case, Some("below" | "above"));
        let fails = stop.marks.iter().any(|(it, _)| *it == CaseResult::Fail);
        (!is_landmark, !is_neighbour, !fails)
    });
    stops.truncate(MOST_STOPS);
    stops.sort_by(|a, b| a.size.total_cmp(&b.size));
}

fn mark_gaps(stops: &mut [Stop<'_>]) {
    let mut previous = None;
    for stop in stops {
        stop.after_gap = previous.is_some_and(|previous| stop.size - previous > 1.0);
        previous = Some(stop.size);
    }
}

impl Stop<'_> {
    fn at(number: &Number, declared: &Declared) -> Self {
        let size = number.as_f64().unwrap_or_default();
        let bound = |bound: &Option<Number>| bound.as_ref().and_then(Number::as_f64);
        let highest = bound(&declared.max).or(bound(&declared.upto));
        Self {
            label: if size.abs() < 1e12 {
                number.to_string()
            } else {
                format!("{size:.2e}")
            },
            bounds: Vec::new(),
            edge: false,
            inside: bound(&declared.min).is_none_or(|min| size >= min)
                && highest.is_none_or(|max| size <= max),
            after_gap: false,
            case: None,
            marks: Vec::new(),
            size,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Case;

    #[test]
    fn the_bound_and_the_edge_stay_however_many_cases_there_are() {
        let case = |size: u64| Case {
            case: "rung".to_owned(),
            result: CaseResult::Pass,
            bound: None,
            size: Some(size.into()),
            note: String::new(),
        };
        let entry = Tested {
            edge: Some(501.into()),
            declared: Some(Declared {
                max: Some(500.into()),
                ..Declared::default()
            }),
            cases: (1..100).map(case).collect(),
            ..Tested::default()
        };
        let stops = stops(&entry);
        let [.., bound, edge] = &stops[..] else {
            panic!("{stops:?}")
        };
        assert_eq!(stops.len(), MOST_STOPS);
        assert_eq!((&*bound.label, &*bound.bounds), ("500", &["max"][..]));
        assert!(bound.inside && bound.after_gap && !bound.edge);
        assert!(!edge.inside && !edge.after_gap && edge.edge);
    }
}
