//! Works out how to remove what a POST creates, where the document shows a way.

use super::{
    document::Document,
    fill::{Fill, Keys, keys},
    operation::{Operation, Place},
    schema::Schema,
    security::credentials,
};

/// The `capture`, `undo` and `gone` of a POST to `address`, each with the keys in `sign_in`.
///
/// There is a way if the answer holds an id, and a DELETE one segment further down takes just that.
pub(super) fn keys_for(post: &Operation<'_>, address: &str, sign_in: &Keys) -> Option<Keys> {
    let document = post.document;
    let collection = post.path.trim_end_matches('/');
    let (path, item) = document.member_of(collection)?;
    let (parameter, ending) = path.rsplit_once("/{")?.1.rsplit_once('}')?;
    let created = created(post, document)?;
    let id = [parameter, "id"].into_iter().find(|name| {
        name.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
            && created.properties.contains_key(name)
    })?;
    // An id that the request itself chooses may name a record that was there before.
    let is_chosen = post.inputs.iter().any(|input| {
        input.schema.properties.contains_key(id)
            && !input.schema.property(document, id).is_read_only
    });
    let step = |method: &'static str| {
        let operation = Operation::read(document, method, path, item)?;
        let mut inputs = operation.inputs.iter();
        let needs_more = inputs.any(|input| input.is_required && input.place != Place::Path);
        let address = format!(
            "{}/{{{{ created }}}}{ending}",
            address.trim_end_matches('/')
        );
        let step = [keys([(method, Fill::Template(address))]), sign_in.clone()].concat();
        (!needs_more && credentials(&operation) == credentials(post)).then_some(step)
    };
    let mut undo = keys([
        (
            "capture",
            Fill::table([("created", Fill::text(format!("$.{id}")))]),
        ),
        ("undo", Fill::Table(step("delete").filter(|_| !is_chosen)?)),
    ]);
    if let Some(mut gone) = step("get") {
        let statuses = Fill::List([404, 410].map(Fill::token).into());
        gone.push(("expect".to_owned(), Fill::table([("status", statuses)])));
        undo.push(("gone".to_owned(), Fill::Table(gone)));
    }
    Some(undo)
}

/// The schema of the answer to a POST that succeeds.
fn created<'d>(post: &Operation<'d>, document: &'d Document) -> Option<Schema<'d>> {
    let (_, response) = post
        .responses()
        .find(|(status, _)| [200, 201].contains(status))?;
    let content = &document.resolve(response)?["content"];
    let (_, json) = document
        .entries(content)
        .find(|(media_type, _)| media_type.contains("json"))?;
    Some(Schema::of(document, &[&json["schema"]]))
}
