//! The JSON Schema of a spec, for editors. The loader has the last word, and the tests here hold
//! the schema to the keys and choices that the loader names in its own errors.

/// The JSON Schema of a spec.
pub const SCHEMA: &str = include_str!("../spec.schema.json");

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::Value as Json;

    use super::SCHEMA;
    use crate::{LoadOptions, load, probe::KINDS, step::VERB_SETS};

    /// Like no key or choice, so that the loader lists them all instead of suggesting one.
    const ODD: &str = "zzzzzzzzzzzz";
    const CHECK: &str = "[[check]]\nname = 'a'\n";

    /// What the loader says could stand where `spec` has `ODD`.
    #[track_caller]
    fn offered(spec: &str) -> BTreeSet<String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("spec.toml");
        std::fs::write(&path, spec.replace("ODD", ODD)).unwrap();
        let problems = load(&[path], &LoadOptions::default()).unwrap_err();
        let about_odd = problems.iter().filter(|it| it.message.contains(ODD));
        let lists = about_odd.filter_map(|it| it.help.as_ref()?.strip_prefix("expected one of: "));
        let names = lists.flat_map(|list| list.split(", ").map(str::to_owned));
        let names: BTreeSet<_> = names.collect();
        assert!(!names.is_empty(), "{spec}: {problems:#?}");
        names
    }

    fn part(pointer: &str) -> Json {
        let schema: Json = serde_json::from_str(SCHEMA).unwrap();
        schema.pointer(pointer).cloned().unwrap_or_default()
    }

    #[track_caller]
    fn assert_keys(table: &str, of_loader: &BTreeSet<String>) {
        let properties = part(&format!("{table}/properties"));
        let properties = properties.as_object().into_iter().flatten();
        let described = properties.filter(|(_, key)| key["description"].is_string());
        let described: BTreeSet<_> = described.map(|(name, _)| name.clone()).collect();
        let (lacking, extra) = (of_loader - &described, &described - of_loader);
        assert!(
            lacking.is_empty() && extra.is_empty(),
            "spec.schema.json#{table} lacks {lacking:?}, and has {extra:?} too many"
        );
    }

    #[test]
    fn every_table_has_the_keys_that_the_loader_takes() {
        assert_keys("", &offered("ODD = 1"));
        let step =
            |keys| format!("target.url = 'http://127.0.0.1'\nsetup = {{ get = '/', {keys} }}");
        let tables = [
            ("target", "target.ODD = 1".to_owned()),
            ("untested", "untested.ODD = 1".to_owned()),
            ("control", format!("{CHECK}control.ODD = 1")),
            ("guard", format!("{CHECK}guard.ODD = 1")),
            ("clauses", step("expect.ODD = 1")),
            ("matcher", step("expect.headers.a = { min = 1, ODD = 1 }")),
            ("capture", step("capture.a.ODD = 1")),
            ("file", step("files.a.ODD = 1")),
        ];
        let probes = KINDS
            .iter()
            .map(|it| (it.key, format!("{}.ODD = 1", it.key)));
        for (name, spec) in tables.into_iter().chain(probes) {
            assert_keys(&format!("/definitions/{name}"), &offered(&spec));
        }
    }

    #[test]
    fn a_step_has_the_keys_of_every_verb() {
        let verbs = VERB_SETS.iter().flat_map(|verb_set| verb_set.verbs);
        let mut keys: BTreeSet<_> = (verbs.clone())
            .flat_map(|verb| offered(&format!("setup = {{ {verb} = 'a', ODD = 1 }}")))
            .collect();
        // These are taken off a step before it is read.
        keys.extend(["use", "vars", "pick"].map(str::to_owned));
        assert_keys("/definitions/stepKeys", &keys);

        let choices = part("/definitions/step/oneOf");
        let choices = choices.as_array().unwrap().iter();
        assert_eq!(
            BTreeSet::from_iter(choices.filter_map(|it| it["required"][0].as_str())),
            verbs.copied().chain(["use"]).collect()
        );
    }

    #[test]
    fn every_choice_has_the_words_that_the_loader_takes() {
        for (pointer, spec) in [
            ("severity", "limit.severity = 'ODD'"),
            ("phase", "limit.phase = 'ODD'"),
            ("limit/properties/unit", "limit.unit = 'ODD'"),
            ("limit/properties/over", "limit.over = 'ODD'"),
            ("limit/properties/skip/anyOf/0", "limit.skip = 'ODD'"),
            ("stepKeys/properties/docker", "setup.docker = 'ODD'"),
            ("stepKeys/properties/target", "setup.target = 'ODD'"),
            ("stepKeys/properties/window", "setup.window = 'ODD'"),
        ] {
            let words = part(&format!("/definitions/{pointer}/anyOf/0/enum"));
            let words: BTreeSet<String> = serde_json::from_value(words).unwrap();
            assert_eq!(words, offered(spec), "{pointer}");
        }
    }
}
