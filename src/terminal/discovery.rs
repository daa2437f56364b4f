//! What `fencepost discover` prints: what it will do, how far it is, and what it found.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use console::{Alignment, measure_text_width, pad_str, style};
use fencepost_evidence::{Discovered, Event, PastLimit, Report, Tested, Verdict};
use fencepost_probes::Finished;
use fencepost_specs::Preview;
use indicatif::ProgressBar;
use itertools::Itertools;
use url::Url;

use super::{notice, plain, report_line, spinner, summary::bug_lines};

/// Without a terminal, a line says this often how far the run is.
const NOTICE_EVERY: Duration = Duration::from_secs(10);
/// A longer list is cut short. The report has all of it.
const MOST_LINES: usize = 25;

/// Says on stderr what a discovery will do. Unless that is `agreed` already, it lists each write.
pub fn preview(preview: &Preview, url: &Url, agreed: bool) {
    let (reads, writes) = (preview.reads.len(), preview.writes.len());
    notice(&format!(
        "Of the {} operations at {}, this probes {reads} that read and {writes} that write real data.",
        preview.operations,
        url.origin().ascii_serialization()
    ));
    let lists = [
        (
            "It creates records, and changes and deletes only those, through:",
            &preview.writes,
            !agreed,
        ),
        (
            "These have no DELETE, so any records that they create are left behind:",
            &preview.undeletable,
            true,
        ),
        (
            "These are left alone, as they may change what is there already:",
            &preview.left_alone,
            !agreed,
        ),
    ];
    for (title, operations, _) in lists
        .iter()
        .filter(|(_, it, is_shown)| *is_shown && !it.is_empty())
    {
        notice(title);
        operations.iter().for_each(|it| notice(&format!("  {it}")));
    }
}

pub struct DiscoveryProgress {
    bar: ProgressBar,
    noticed: Cell<Instant>,
}

impl DiscoveryProgress {
    pub fn new() -> Self {
        Self {
            bar: spinner("{spinner:.cyan} {prefix} {wide_msg:.dim}"),
            noticed: Cell::new(Instant::now()),
        }
    }

    pub fn show(&self, event: &Event) {
        let bar = &self.bar;
        match event {
            Event::Started { probes } => {
                bar.set_length(*probes as u64);
                bar.suspend(|| notice(&format!("Running {probes} probes.")));
            }
            Event::Finished { .. } => bar.inc(1),
            Event::Waiting { holder } => bar.suspend(|| notice(&format!("waiting for {holder}"))),
            Event::Working { what, case, .. } => {
                let count = bar
                    .length()
                    .map(|total| format!("{}/{total} ", bar.position().min(total)));
                let count = count.unwrap_or_default();
                if !bar.is_hidden() {
                    bar.set_prefix(count);
                    bar.set_message(plain(&format!("{what}: {case}")));
                } else if self.noticed.get().elapsed() >= NOTICE_EVERY {
                    self.noticed.set(Instant::now());
                    notice(&format!("{count}{what}: {case}"));
                }
            }
        }
    }
}

impl Drop for DiscoveryProgress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// The table, the bugs, what was out of reach, and the counts.
pub fn discovery(Finished { report, folder }: &Finished) -> String {
    let rows = report.discovered().unwrap_or_default();
    let mut lines = table(&rows);
    lines.extend(report.bugs.iter().flat_map(|bug| bug_lines(bug, folder)));

    let values = |wanted: &dyn Fn(&Tested) -> bool| {
        let entries = report.tested.iter().filter(|it| wanted(it));
        entries.filter_map(Discovered::subject).unique().count()
    };
    let (total, reached) = (
        values(&|_| true),
        values(&|it| it.result != Verdict::NotTested),
    );
    let heading = format!(
        "Not tested: {} of {} probes; {} of {total} values were out of reach",
        report.counts.not_tested,
        report.counts.total,
        total - reached
    );
    lines.extend(section(&heading, unreached(report)));
    lines.extend(section(
        "Left behind",
        report.left_behind.iter().map(|it| plain(it)).collect(),
    ));
    lines.extend(section(
        "Lessons",
        report.lessons.iter().map(|it| plain(it)).collect(),
    ));
    let limits = rows.iter().filter(|it| it.max.is_some()).count();
    lines.push(format!(
        "\nProbed {reached} of {total} values. Limits measured: {limits}. With no limit: {}. Bugs: {}.",
        rows.len() - limits,
        report.bugs.len()
    ));
    if !report.complete {
        lines.push(style("The run did not finish.").yellow().to_string());
    }
    lines.push(report_line(&folder.join("report.html")));
    lines.join("\n")
}

fn table(rows: &[Discovered]) -> Vec<String> {
    let cells = rows.iter().map(|row| {
        let over = match (row.over, &row.upto) {
            (PastLimit::Refuse, _) => "refused".to_owned(),
            (PastLimit::Clamp, _) => style("cut").yellow().to_string(),
            (PastLimit::Crash, _) => style("crashes").red().to_string(),
            (_, Some(upto)) => style(format!("no limit up to {upto}")).dim().to_string(),
            (_, None) => style("no limit").dim().to_string(),
        };
        let max = row.max.as_ref().map_or("–".to_owned(), ToString::to_string);
        [
            plain(&row.operation),
            plain(&row.field),
            max,
            plain(&row.unit),
            over,
        ]
    });
    let head = ["Operation", "Field", "Largest", "Unit", "Past that"]
        .map(|it| style(it).bold().to_string());
    let all = rows
        .first()
        .map(|_| head)
        .into_iter()
        .chain(cells)
        .collect_vec();
    let width = |column: usize| {
        all.iter()
            .map(|it| measure_text_width(&it[column]))
            .max()
            .unwrap_or(0)
            .min(60)
    };
    let widths = [0, 1, 2, 3].map(width);
    let line = |[operation, field, max, unit, over]: &[String; 5]| {
        let left =
            |text, column: usize| pad_str(text, widths[column], Alignment::Left, None).into_owned();
        let max = pad_str(max, widths[2], Alignment::Right, None);
        format!(
            "{}  {}  {max}  {}  {over}",
            left(operation, 0),
            left(field, 1),
            left(unit, 3)
        )
    };
    all.first()
        .map(|_| String::new())
        .into_iter()
        .chain(all.iter().map(line))
        .collect()
}

/// One line for each reason, the commonest first.
fn unreached(report: &Report) -> Vec<String> {
    let entries = report
        .tested
        .iter()
        .filter(|it| it.result == Verdict::NotTested);
    let start = |entry: &&Tested| {
        entry
            .note
            .chars()
            .filter(|it| !it.is_numeric())
            .take(70)
            .collect::<String>()
    };
    let groups = entries.into_group_map_by(start).into_values();
    let groups = groups.sorted_by_key(|it| (usize::MAX - it.len(), &it[0].what));
    let line = |group: Vec<&Tested>| {
        let more = Some(group.len() - 1)
            .filter(|it| *it > 0)
            .map(|it| format!(" and {it} more"));
        plain(&format!(
            "{}{}: {:.200}",
            group[0].what,
            more.unwrap_or_default(),
            group[0].note
        ))
    };
    groups.map(line).collect()
}

fn section(title: &str, mut notes: Vec<String>) -> Vec<String> {
    if notes.len() > MOST_LINES {
        let more = notes.split_off(MOST_LINES - 1).len();
        notes.push(format!("… and {more} more in the report"));
    }
    let title = notes.first().map(|_| format!("\n{}", style(title).bold()));
    title
        .into_iter()
        .chain(notes.iter().map(|it| format!("  {it}")))
        .collect()
}
