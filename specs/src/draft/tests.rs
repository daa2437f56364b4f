//! Drafts are loaded as specs, and judged by what they would send.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value as Json, json};

use super::*;
use crate::{Action, Body, Limit, LoadOptions, Promise, Spec, Value};

fn document(body: &Json, schemas: &Json) -> Json {
    let content = json!({ "application/json": { "schema": body } });
    json!({
        "openapi": "3.1.0",
        "servers": [{ "url": "http://127.0.0.1:1" }],
        "paths": { "/things": { "post": { "requestBody": { "content": content } } } },
        "components": { "schemas": schemas },
    })
}

#[track_caller]
fn loaded(document: &Json) -> Spec {
    let draft = draft(&document.to_string(), &DraftOptions::default()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("draft.toml");
    std::fs::write(&path, &draft.text).unwrap();
    let specs = crate::load(&[path], &LoadOptions::default());
    let spec = specs
        .unwrap_or_else(|problems| panic!("{problems:?}\n{}", draft.text))
        .remove(0);
    assert_eq!(
        (spec.probes.len(), spec.untested.len()),
        (draft.limits, draft.untested)
    );
    spec
}

fn with_field(field: &Json) -> Spec {
    loaded(&document(
        &json!({ "properties": { "x": field } }),
        &json!({}),
    ))
}

#[track_caller]
fn limit(spec: &Spec) -> Box<Limit> {
    match spec.probes[0].render(&spec.scope).unwrap() {
        (_, Promise::Limit(limit)) => limit,
        _ => panic!("not a limit"),
    }
}

/// The JSON that the first probe sends for the value 7.
fn sent(spec: &Spec) -> Json {
    let mut scope = spec.scope.clone();
    scope.set("value", Value::number(7));
    let Action::Http(request) = limit(spec).send.last().unwrap().render(&scope).unwrap() else {
        panic!("not HTTP")
    };
    let Some(Body::Json(body)) = request.body else {
        panic!("not JSON")
    };
    serde_json::from_slice(&body.to_json_text().to_bytes()).unwrap()
}

#[test]
fn bounds_become_inclusive_in_either_version() {
    for (field, expected) in [
        (
            json!({ "type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 10.0 }),
            "1 9",
        ),
        (
            json!({ "type": "integer", "minimum": 0, "exclusiveMinimum": true, "maximum": 9.5 }),
            "1 9",
        ),
        (
            json!({ "type": "number", "exclusiveMinimum": 0, "maximum": 0.25 }),
            "0.001 0.25",
        ),
        (
            json!({ "type": "integer", "minimum": 1, "maximum": 19, "multipleOf": 5 }),
            "5 15",
        ),
        (
            json!({ "anyOf": [{ "type": "null" }, { "minLength": 2, "maxLength": 5 }] }),
            "2 5",
        ),
        (
            json!({ "allOf": [{ "minItems": 1, "maxItems": 9 }, { "minItems": 2, "maxItems": 12 }] }),
            "2 9",
        ),
    ] {
        let limit = limit(&with_field(&field));
        assert_eq!(
            format!("{} {}", limit.min.unwrap(), limit.max.unwrap()),
            expected,
            "{field}"
        );
    }
}

#[test]
fn what_would_be_a_guess_is_untested_with_its_reason() {
    for (field, reason) in [
        (
            json!({ "type": "integer", "maximum": 2_147_483_647 }),
            "2147483647",
        ),
        (
            json!({ "type": "string", "maxLength": 5, "pattern": "^(?=.*[A-Z]).+$" }),
            "^(?=.*[A-Z]).+$",
        ),
        (
            json!({ "anyOf": [{ "maxLength": 5 }, { "type": "string" }] }),
            "another branch",
        ),
        (json!({ "$ref": "other.yaml#/Thing" }), "other.yaml"),
        (json!({ "maximum": 5, "not": { "const": 5 } }), "`not`"),
        (
            json!({ "minItems": 2, "uniqueItems": true, "items": { "minimum": 1, "maximum": 3, "type": "integer" } }),
            "differ",
        ),
        (
            json!({ "maxItems": 5, "uniqueItems": true, "items": { "enum": [1, 2] } }),
            "all differ",
        ),
        (
            json!({ "maxItems": 5, "items": { "required": ["owner_id"], "type": "object" } }),
            "exists",
        ),
    ] {
        let spec = with_field(&field);
        assert!(spec.probes.is_empty(), "{field}");
        assert!(
            spec.untested[0].reason.contains(reason),
            "{:?}",
            spec.untested
        );
    }
}

#[test]
fn required_fields_get_valid_values() {
    let properties = json!({
        "x": { "maximum": 9 },
        "id": { "readOnly": true },
        "size": { "enum": ["s", "m"] },
        "day": { "type": "string", "format": "date" },
        "count": { "type": "integer", "minimum": 5, "example": 2 },
        "zip": { "type": "string", "pattern": "^\\d{5}$", "examples": ["12345"] },
    });
    let required = ["id", "size", "day", "count", "zip"];
    let spec = loaded(&document(
        &json!({ "properties": properties, "required": required }),
        &json!({}),
    ));
    assert_eq!(
        sent(&spec),
        json!({ "size": "s", "day": "2024-01-15", "count": 5, "zip": "12345", "x": 7 })
    );
}

#[test]
fn cycles_end() {
    let node = json!({ "$ref": "#/components/schemas/Node" });
    let properties = json!({ "x": { "maximum": 9 }, "next": node });
    let optional = json!({ "Node": { "allOf": [node], "properties": properties } });
    assert_eq!(loaded(&document(&node, &optional)).probes.len(), 2);
    let required = json!({ "Node": { "properties": properties, "required": ["next"] } });
    assert!(
        loaded(&document(&node, &required)).untested[0]
            .reason
            .contains("inside itself")
    );
}

#[test]
fn a_schema_that_doubles_at_each_level_is_cut_short() {
    let level = |n: usize| json!({ "$ref": format!("#/components/schemas/{n}") });
    let schemas = (0..60).map(|n| {
        let properties = json!({ "x": { "maximum": 9 }, "a": level(n + 1), "b": level(n + 1) });
        (n.to_string(), json!({ "properties": properties }))
    });
    let spec = loaded(&document(&level(0), &Json::Object(schemas.collect())));
    assert_eq!(spec.probes[0].name, "POST /things x");
    assert!(spec.untested.last().unwrap().reason.contains("too large"));
}

#[test]
fn yaml_aliases_that_multiply_are_refused() {
    let levels = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    let text = format!("openapi: 3.0.0\na0: &a0 x\n{}", levels.collect::<String>());
    assert!(matches!(
        draft(&text, &DraftOptions::default()),
        Err(DraftError::Syntax(_))
    ));
}

#[test]
fn json_escapes_of_astral_characters_are_read() {
    let text = r#"{"openapi":"3.1.0","info":{"title":"\ud83e\udd80\/"}}"#;
    assert!(
        draft(text, &DraftOptions::default())
            .unwrap()
            .text
            .contains("🦀/")
    );
}

#[test]
fn what_each_format_allows_is_read() {
    for text in [
        "\u{feff}{\"openapi\": \"3.1.0\", \"x\": \"\u{7f}\"}",
        "openapi: 3.0\nx: .inf",
    ] {
        assert_eq!(draft(text, &DraftOptions::default()).unwrap().untested, 1);
    }
}

#[test]
fn an_api_with_many_paths_is_drafted_whole() {
    let mut document = document(
        &json!({ "properties": { "x": { "maximum": 9 } } }),
        &json!({}),
    );
    for n in 1..2500 {
        document["paths"][format!("/{n}")] = document["paths"]["/things"].clone();
    }
    assert_eq!(
        draft(&document.to_string(), &DraftOptions::default())
            .unwrap()
            .limits,
        2500
    );
}

fn unruly_text() -> impl Strategy<Value = String> {
    let pieces = [
        "{{ env.HOME }}",
        "{",
        "}",
        "{% raw %}",
        "\"",
        "'",
        "\\",
        "\n",
        "\r",
        "\0",
        "\u{7f}",
        "#",
        "\u{fdd0}",
        "\u{fdd1}",
        "\n[[setup]]\nrun = ['true']\n",
        "é",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..6)
        .prop_map(|pieces| pieces.concat())
}

fn any_schema() -> impl Strategy<Value = Json> {
    let bounds = [
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "multipleOf",
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
        "example",
    ];
    let numbers = [
        0.0, 1.0, 2.0, 0.3, -5.0, 40.0, 5000.0, 1e-30, 1e-14, 4e9, 1e19, -1e300,
    ];
    let bound = (
        prop::sample::select(bounds.to_vec()),
        prop::sample::select(numbers.to_vec()),
    );
    let kinds = prop::sample::select(vec!["string", "integer", "number", "array", "?"]);
    let formats = prop::sample::select(vec!["", "", "email", "uri", "binary", "date"]);
    let leaf =
        (prop::collection::vec(bound, 0..6), kinds, formats).prop_map(|(bounds, kind, format)| {
            let mut schema = json!({ "type": kind, "format": format });
            bounds
                .into_iter()
                .for_each(|(key, number)| schema[key] = json!(number));
            schema
        });
    leaf.prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            (inner.clone(), inner.clone())
                .prop_map(|(a, b)| json!({ "properties": { "a": a, "b": b }, "required": ["a"] })),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| json!({ "anyOf": [a, b] })),
            inner.prop_map(|item| json!({ "items": item, "minItems": 2 })),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_from_the_document_stays_text(text in unruly_text()) {
        let properties = json!({ &text: { "maximum": 9 }, "note": { "const": text }, "p": { "maxLength": 3, "pattern": text } });
        let mut document = document(&json!({ "properties": properties, "required": ["note"] }), &json!({}));
        document["info"] = json!({ "title": text });
        let spec = loaded(&document);
        prop_assert!(spec.setup.last().is_none());
        prop_assert_eq!(sent(&spec), json!({ "note": text, &text: 7 }));
    }

    #[test]
    fn every_draft_loads(schema in any_schema()) {
        let spec = with_field(&schema);
        prop_assert!(spec.probes.len() + spec.untested.len() > 0);
    }
}

#[test]
fn a_least_length_with_an_exception_for_blank_is_not_drafted() {
    let spec = with_field(
        &json!({ "type": "string", "oneOf": [{ "type": "string", "minLength": 1, "maxLength": 5 }, { "type": "string", "maxLength": 0 }] }),
    );
    assert_eq!((limit(&spec).min, limit(&spec).max), (None, Some(5.into())));
}

#[test]
fn a_decimal_is_tried_with_no_more_places_than_its_bounds() {
    let spec = with_field(
        &json!({ "anyOf": [{ "type": "number", "minimum": 0, "maximum": 99.5 }, { "type": "string" }] }),
    );
    assert_eq!(limit(&spec).step.to_string(), "0.1");
}

#[test]
fn a_stray_brace_does_not_swallow_the_parameter_after_it() {
    let slug =
        json!({ "name": "slug", "in": "path", "schema": { "type": "string", "maxLength": 9 } });
    let mut document = document(&json!({}), &json!({}));
    document["paths"] = json!({ "/a{b/{slug}": { "get": { "parameters": [slug] } } });
    let spec = loaded(&document);
    let mut scope = spec.scope.clone();
    scope.set("value", "x".into());
    let Action::Http(request) = limit(&spec).send.last().unwrap().render(&scope).unwrap() else {
        panic!("not HTTP")
    };
    assert_eq!(request.address.path.to_string(), "/a%7Bb/x");
}
