//! An API with a Swagger 2.0 document that declares no bound, and a record that was there before.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::support::{Mock, Reply, Request};

pub const TOKEN: &str = "token 7f3a9c1e5b2d4086";

/// Each record, by its path.
pub type Records = Arc<Mutex<BTreeMap<String, Value>>>;

pub fn first_records() -> BTreeMap<String, Value> {
    [
        ("/shops/old", json!({ "name": "old", "open": true })),
        ("/shops/old/products/1", json!({ "id": 1, "label": "tea" })),
        ("/me", json!({ "name": "admin" })),
    ]
    .map(|(path, record)| (path.to_owned(), record))
    .into()
}

/// `gate` may answer a signed-in request first.
pub fn market(gate: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> (Mock, Records) {
    let records = Records::new(Mutex::new(first_records()));
    let shared = Arc::clone(&records);
    let mock = Mock::start(
        move |request| match request.path().strip_prefix("/api/v1") {
            None if request.path() == "/swagger.v1.json" => Reply::json(200, document()),
            None => Reply::status(404),
            _ if request.header("authorization") != Some(TOKEN) => Reply::status(401),
            Some(path) => {
                gate(request).unwrap_or_else(|| answer(&mut shared.lock().unwrap(), path, request))
            }
        },
    );
    (mock, records)
}

fn answer(records: &mut BTreeMap<String, Value>, path: &str, request: &Request) -> Reply {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let refusal = |message| Reply::json(422, json!({ "message": message }));
    let is_a_name = |name: &&str| {
        (1..=40).contains(&name.len()) && name.bytes().all(|it| it.is_ascii_alphanumeric())
    };
    let segments: Vec<_> = path.split('/').skip(1).collect();
    let (place, record) = match (request.method.as_str(), &segments[..]) {
        ("POST", ["shops"]) => match body["name"].as_str().filter(is_a_name) {
            Some(name) => (
                format!("/shops/{name}"),
                json!({ "name": name, "open": body["open"] == true }),
            ),
            None => return refusal("name is invalid"),
        },
        ("POST", ["shops", shop, "products"]) => {
            let (label, note) = (
                body["label"].as_str(),
                body["note"].as_str().unwrap_or_default(),
            );
            match (records.get(&format!("/shops/{shop}")), label) {
                (None, _) => return Reply::status(404),
                (Some(shop), _) if shop["open"] != true => return refusal("not possible"),
                (_, None) => return refusal("label is required"),
                _ if note.len() > 1000 => return Reply::status(500),
                _ => {}
            }
            let id = (1..)
                .find(|id| !records.contains_key(&format!("{path}/{id}")))
                .unwrap();
            let label: String = label.unwrap().chars().take(120).collect();
            (
                format!("{path}/{id}"),
                json!({ "id": id, "label": label, "note": note }),
            )
        }
        ("GET", ["shops", _, "products"]) => {
            let limit = request
                .query("limit")
                .and_then(|it| it.parse().ok())
                .unwrap_or(10);
            let own = records.iter().filter(|(place, _)| place.starts_with(path));
            return Reply::json(
                200,
                own.map(|(_, it)| it.clone()).take(limit.min(20)).collect(),
            );
        }
        _ if !records.contains_key(path) => return Reply::status(404),
        ("GET", _) => return Reply::json(200, records[path].clone()),
        ("DELETE", _) => {
            records.retain(|place, _| place != path && !place.starts_with(&format!("{path}/")));
            return Reply::status(204);
        }
        ("PATCH", ["shops", _]) => {
            let Some(name) = body["name"]
                .as_str()
                .or(Some(segments[1]))
                .filter(is_a_name)
            else {
                return refusal("name is invalid");
            };
            records.remove(path);
            (format!("/shops/{name}"), json!({ "name": name }))
        }
        _ => (path.to_owned(), body),
    };
    records.insert(place, record.clone());
    Reply::json(if request.method == "POST" { 201 } else { 200 }, record)
}

fn document() -> Value {
    let text = json!({ "type": "string" });
    let of = |name: &str| json!({ "$ref": format!("#/definitions/{name}") });
    let gives = |name| json!({ "responses": { "200": { "description": "", "schema": of(name) } } });
    let takes = |name| {
        let mut operation = gives(name);
        operation["parameters"] = json!([{ "in": "body", "name": "body", "schema": of(name) }]);
        operation
    };
    let in_path =
        |name, kind| json!({ "in": "path", "name": name, "type": kind, "required": true });
    let (shop, id) = (in_path("shop", "string"), in_path("id", "integer"));
    let delete = json!({ "responses": { "204": { "description": "" } } });
    let list = json!({
        "parameters": [{ "in": "query", "name": "limit", "type": "integer" }],
        "responses": { "200": { "description": "", "schema": { "type": "array", "items": of("Product") } } },
    });
    json!({
        "swagger": "2.0",
        "host": "elsewhere.invalid",
        "basePath": "/api/v1",
        "paths": {
            "/me": { "get": gives("User"), "patch": takes("User") },
            "/shops": { "post": takes("Shop") },
            "/shops/{shop}": { "parameters": [shop], "get": gives("Shop"), "patch": takes("Rename"), "delete": delete },
            "/shops/{shop}/products": { "parameters": [shop], "get": list, "post": takes("Product") },
            "/shops/{shop}/products/{id}": { "parameters": [shop, id], "get": gives("Product"), "delete": delete },
        },
        "definitions": {
            "User": { "properties": { "name": text } },
            "Rename": { "properties": { "name": text } },
            "Shop": { "required": ["name"], "properties": { "name": text, "open": { "type": "boolean" } } },
            "Product": { "properties": { "id": { "type": "integer", "readOnly": true }, "label": text, "note": text } },
        },
    })
}
