//! Matches the path of a request against a template such as `/files/{name}.json`.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

/// For each segment, the fixed texts around its parameters. A segment with no parameter has one.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct PathTemplate(Vec<Vec<String>>);

/// The decoded segments of `path`, if that starts at the root.
pub(super) fn segments(path: &str) -> Option<Vec<Cow<'_, str>>> {
    let rest = path.strip_prefix('/').or(path.is_empty().then_some(""))?;
    Some(
        rest.split('/')
            .map(|it| percent_decode_str(it).decode_utf8_lossy())
            .collect(),
    )
}

impl PathTemplate {
    pub fn new(path: &str) -> Self {
        let fixed = |segment: &Cow<'_, str>| {
            segment
                .split(['{', '}'])
                .step_by(2)
                .map(str::to_owned)
                .collect()
        };
        Self(
            segments(path)
                .unwrap_or_default()
                .iter()
                .map(fixed)
                .collect(),
        )
    }

    pub fn matches(&self, segments: &[Cow<'_, str>]) -> bool {
        self.0.len() == segments.len()
            && self
                .0
                .iter()
                .zip(segments)
                .all(|(fixed, it)| fits(fixed, it).is_some())
    }

    /// Of two templates that match, the greater is meant.
    pub fn specificity(&self) -> Vec<(bool, usize)> {
        let of_segment =
            |fixed: &Vec<String>| (fixed.len() == 1, fixed.iter().map(String::len).sum());
        self.0.iter().map(of_segment).collect()
    }
}

/// Whether `segment` is the `fixed` texts, with at least one character between each two.
fn fits(fixed: &[String], segment: &str) -> Option<()> {
    let [first, middle @ .., last] = fixed else {
        return (fixed == [segment]).then_some(());
    };
    let inner = segment.strip_prefix(first)?.strip_suffix(last)?;
    let rest = middle.iter().try_fold(inner, |rest, text| {
        let mut value = rest.chars();
        value.next()?;
        Some(value.as_str().split_once(text)?.1)
    })?;
    (!rest.is_empty()).then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_stands_for_some_text_within_one_segment() {
        for (template, path, expected) in [
            ("/a/{id}", "/a/x%2Fy", true),
            ("/a/{id}", "/a/x/y", false),
            ("/a/{id}", "/a/", false),
            ("/a", "/a/", false),
            ("/", "", true),
            ("/é b", "/%C3%A9%20b", true),
            ("/{name}.{kind}", "/é.tar.gz", true),
            ("/{name}.{kind}", "/.gz", false),
            ("/v{n}.json", "/v2.json", true),
            ("/v{n}.json", "/v2.yaml", false),
        ] {
            let found = PathTemplate::new(template).matches(&segments(path).unwrap());
            assert_eq!(found, expected, "{template} and {path}");
        }
    }
}
