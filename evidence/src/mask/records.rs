//! Masks the free text of a report. Names and paths stay, so that a report can still be followed.

use super::Masker;
use crate::{Bug, Report, Tested};

impl Masker {
    /// Text from a target or a spec, masked and short enough for a note.
    pub fn quote(&self, text: &str) -> String {
        self.mask_head(text, 120).replace('\n', "\\n")
    }

    fn mask_each<'t>(&self, texts: impl IntoIterator<Item = &'t mut String>) {
        texts.into_iter().for_each(|text| *text = self.mask(text));
    }
}

impl Tested {
    /// Masks its notes.
    pub fn mask(&mut self, masker: &Masker) {
        masker.mask_each([&mut self.note, &mut self.control.note]);
        masker.mask_each(&mut self.control.clauses);
        let rows = self.grid.iter_mut().flat_map(|grid| &mut grid.rows);
        masker.mask_each(rows.map(|row| &mut row.route));
        masker.mask_each(self.claims.iter_mut().map(|claim| &mut claim.note));
        masker.mask_each(
            self.cases
                .iter_mut()
                .flat_map(|case| [&mut case.case, &mut case.note]),
        );
    }
}

impl Bug {
    /// Masks its description. Its exchange was masked when it was logged.
    pub fn mask(&mut self, masker: &Masker) {
        masker.mask_each([&mut self.title, &mut self.expected, &mut self.actual]);
        masker.mask_each(&mut self.steps);
    }
}

impl Report {
    /// Masks all its free text.
    pub fn mask(&mut self, masker: &Masker) {
        self.tested
            .iter_mut()
            .for_each(|tested| tested.mask(masker));
        self.bugs.iter_mut().for_each(|bug| bug.mask(masker));
        masker.mask_each(
            self.measurements
                .iter_mut()
                .map(|measurement| &mut measurement.note),
        );
        masker.mask_each(
            self.left_behind
                .iter_mut()
                .chain(&mut self.still_down)
                .chain(&mut self.lessons)
                .chain([&mut self.command]),
        );
    }
}
