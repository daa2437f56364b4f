//! The JSON Schema of a spec, for editors. It is made from the keys that the loader declares.

#[cfg(test)]
mod generate;

/// The JSON Schema of a spec.
pub const SCHEMA: &str = include_str!("../spec.schema.json");

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::{SCHEMA, generate};
    use crate::{
        LoadOptions, Problem, load,
        probe::{KINDS, PROBE_KEYS},
        step::{COMMON_KEYS, VERB_SETS},
    };

    /// Like no key, so that the loader lists them all instead of suggesting one.
    const ODD: &str = "zzzzzzzzzzzz";

    fn problems(spec: &str) -> Vec<Problem> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("spec.toml");
        std::fs::write(&path, spec).unwrap();
        load(&[path], &LoadOptions::default()).unwrap_err()
    }

    /// The keys that the loader offers in place of `ODD`.
    fn offered(spec: &str) -> BTreeSet<String> {
        let about_odd = problems(spec)
            .into_iter()
            .filter(|it| it.message.contains(ODD));
        let help = about_odd.filter_map(|it| it.help).collect::<String>();
        help.trim_start_matches("expected one of: ")
            .split(", ")
            .map(str::to_owned)
            .collect()
    }

    /// `SCHEMA` is a constant, so the schema is kept as a file.
    #[test]
    fn the_file_is_up_to_date() {
        let current = generate::schema();
        if current != SCHEMA.replace("\r\n", "\n") {
            std::fs::write(
                concat!(env!("CARGO_MANIFEST_DIR"), "/spec.schema.json"),
                current,
            )
            .unwrap();
            panic!("spec.schema.json was out of date, and has been rewritten; commit it");
        }
    }

    #[test]
    fn a_probe_reads_every_key_that_it_declares_and_misses_the_required_ones() {
        for kind in KINDS {
            let keys = || PROBE_KEYS.keys.iter().chain(kind.keys.keys);
            let spec = format!("{}.{ODD} = 1", kind.keys.name);
            assert_eq!(
                offered(&spec),
                keys().map(|key| key.name.to_owned()).collect()
            );
            let missed: String = problems(&spec).into_iter().map(|it| it.message).collect();
            for key in keys().filter(|key| key.is_required) {
                assert!(missed.contains(key.name), "{}: {missed}", key.name);
            }
        }
    }

    #[test]
    fn some_verb_reads_every_option_that_its_driver_declares() {
        for verb_set in VERB_SETS {
            let verbs = verb_set.verbs.names();
            let read = verbs
                .clone()
                .flat_map(|verb| offered(&format!("setup = {{ {verb} = 'a', {ODD} = 1 }}")));
            let declared = verbs
                .chain(verb_set.options.names())
                .chain(COMMON_KEYS.names());
            assert_eq!(
                BTreeSet::from_iter(read),
                declared.map(str::to_owned).collect()
            );
        }
    }
}
