//! The grid of an access probe.

use console::{Alignment, measure_text_width, pad_str, style};
use fencepost_evidence::{Grid, GridCell, Promised};
use itertools::Itertools;

use super::{mark, plain};

/// A line for the actors, and one for each route.
pub(super) fn lines(grid: &Grid) -> Vec<String> {
    let actors = grid
        .actors
        .iter()
        .map(|it| style(plain(it)).bold().to_string());
    let heads: Vec<_> = [String::new()].into_iter().chain(actors).collect();
    let rows = grid.rows.iter().map(|row| {
        let cells = row.cells.iter().map(cell);
        [plain(&row.route)].into_iter().chain(cells).collect()
    });
    let table: Vec<Vec<String>> = [heads].into_iter().chain(rows).collect();
    let width = |column: usize| {
        let texts = table.iter().filter_map(|row| row.get(column));
        texts
            .map(|text| measure_text_width(text))
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..=grid.actors.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let mut padded = (row.iter().zip(&widths))
            .map(|(text, width)| pad_str(text, *width, Alignment::Left, None));
        padded.join("   ").trim_end().to_owned()
    };
    table.iter().map(line).collect()
}

/// Whether the promise held, the promise, and the status.
fn cell(cell: &GridCell) -> String {
    let promise = match cell.promised {
        Promised::Allowed => style("allow"),
        Promised::Denied => style("deny ").dim(),
    };
    let status = cell.status.iter().join("");
    format!("{} {promise} {status}", mark(cell.result))
}
