//! Decides from the document alone which operations may be sent, and which will leave records behind.

use crate::draft::{
    api::{Api, Kinship, OperationId},
    names::{literals, member_paths, outline, singular, words},
    operation::ApiOperation,
};

/// Segments that stand for whoever is calling.
const CALLER: &str = "me self my myself user account profile current whoami";
/// What belongs to an account.
const CREDENTIALS: &str = "password passwd token session login logout signin signout logon auth oauth \
    authorization credential key apikey secret email mfa totp otp application avatar";
/// Of those, the ones that are the caller's wherever they stand.
const SIGN_IN: &str =
    "password passwd token session login logout signin signout logon auth oauth apikey";
/// Actions that reach what was there before.
const SWEEPING: &str = "reset purge flush wipe clear clean cleanup prune delete remove revoke rotate shutdown \
    restart reload restore drop truncate setting config configuration preference batch bulk update set merge all";
const CALLING_OUT: &str = "migrate mirror";

fn has_word(path: &str, list: &str) -> bool {
    let mut own = literals(path).flat_map(words).map(|word| singular(&word));
    own.any(|word| list.split_whitespace().any(|it| it == word))
}

/// Whether `path` is under one such as `/user` or `/users/me`, and not under `/user/{id}`.
fn is_the_callers(api: &Api<'_>, path: &str) -> bool {
    let mut start = String::new();
    let mut segments = path.split('/').filter(|it| !it.is_empty());
    segments.any(|segment| {
        start = format!("{start}/{segment}");
        let mut own = words(segment).into_iter();
        let is_named = own.any(|word| CALLER.split(' ').any(|it| it == word));
        is_named && !start.contains('{') && api.creators_of(&format!("{start}/{{}}")).is_empty()
    })
}

/// Whether `operation` makes a record, or may be made one by another that it lies in.
fn has_own_parent(api: &Api<'_>, id: OperationId, path: &str) -> bool {
    member_paths(path).any(|member| api.creators_of(member).iter().any(|(_, it)| *it != id))
}

/// Why the operation is never sent.
pub(super) fn objection(api: &Api<'_>, id: OperationId) -> Option<&'static str> {
    const FOREIGN: &str = "it may change what was there before the run";
    let operation = api.operations.get(id)?;
    let path = operation.path;
    let last = literals(path).next_back().unwrap_or_default();
    let creates = |kinship| api.addresses_of(id).iter().any(|(it, _)| *it == kinship);
    let is_collection = creates(Kinship::Child) || creates(Kinship::SameSchema);
    let outside = path.split('{').next().unwrap_or_default();
    if operation.reads() {
        let ends_a_session = has_word(last, "logout signout revoke reset shutdown delete");
        return ends_a_session.then_some(FOREIGN);
    }
    Some(match () {
        () if operation.method == "delete" => "it would delete data",
        () if has_word(path, CALLING_OUT) => "it may make the server call another host",
        () if has_word(outside, SIGN_IN)
            || is_the_callers(api, path)
                && (has_word(outside, CREDENTIALS)
                    || !has_own_parent(api, id, path) && !is_collection) =>
        {
            "it may touch the caller's own account, password or tokens"
        }
        () if has_own_parent(api, id, path) => return None,
        () if creates(Kinship::Same) && api.offers_delete(id) => return None,
        () if operation.method != "post" || creates(Kinship::Same) => FOREIGN,
        () if creates(Kinship::Child) => return None,
        () if has_word(path, SWEEPING) || is_single(api, operation) => FOREIGN,
        () => return None,
    })
}

/// Whether its path is that of one thing, which a POST would overwrite.
fn is_single(api: &Api<'_>, operation: &ApiOperation<'_>) -> bool {
    let last = literals(operation.path).next_back().unwrap_or_default();
    let mut others = ["get", "put", "patch"].into_iter();
    singular(last) == last
        && operation.responses().all(|(status, _)| status != 201)
        && others.any(|method| api.find(method, operation.path).is_some())
}

/// Whether what the operation writes has no DELETE, and lies in no record that has one.
pub(super) fn leaves_data(api: &Api<'_>, id: OperationId) -> bool {
    api.operations.get(id).is_some_and(|operation| {
        let is_removed = |member| {
            let mut creators = api.creators_of(member).iter();
            api.find("delete", member).is_some() || creators.any(|(_, it)| api.offers_delete(*it))
        };
        operation.method == "post"
            && !api.offers_delete(id)
            && !member_paths(operation.path).any(is_removed)
    })
}

/// Whether `path` is that of the record at `member`, or lies below it.
pub(super) fn is_within(path: &str, member: &str) -> bool {
    member_paths(path).any(|it| outline(it) == outline(member))
}
