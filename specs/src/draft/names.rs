//! What the names in an API say: of its paths, of its fields and of its records.

/// The endings of names whose values are often kept unique. For those, an example would collide.
const IDENTIFYING: [&str; 8] = [
    "name", "email", "slug", "title", "login", "handle", "sku", "key",
];

/// `name` in lower case and without separators, so that `shopId` equals `shop_id`.
pub(super) fn plain(name: &str) -> String {
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// The words of `name`, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// The singular of an English plural, near enough to match names by.
pub(super) fn singular(word: &str) -> String {
    let endings = [
        ("ies", "y"),
        ("sses", "ss"),
        ("uses", "us"),
        ("ches", "ch"),
        ("xes", "x"),
        ("ss", "ss"),
        ("us", "us"),
        ("s", ""),
    ];
    let replaced =
        |(plural, single): &(&str, &str)| Some(format!("{}{single}", word.strip_suffix(plural)?));
    endings.iter().find_map(replaced).unwrap_or(word.to_owned())
}

pub(super) fn is_identifying(name: &str) -> bool {
    let name = name.to_lowercase();
    IDENTIFYING.iter().any(|ending| name.ends_with(ending))
}

/// Whether a value of this name is the id of a record.
pub(super) fn names_an_id(name: &str) -> bool {
    (words(name).last())
        .is_some_and(|word| ["id", "ids", "pk", "uid", "uuid"].contains(&word.as_str()))
}

/// Whether a time of this name ends a span, and so must be later than its start.
pub(super) fn names_an_end(name: &str) -> bool {
    const ENDS: &str =
        "end ends ended until to out checkout finish finished stop due expires deadline before";
    (words(name).iter()).any(|word| ENDS.split(' ').any(|it| it == word))
}

/// The sort of record that a field refers to: `shop` for `shop_id`, `shopIds` or `shops`.
pub(super) fn referred_noun(name: &str) -> String {
    let mut words = words(name);
    words.pop_if(|_| names_an_id(name));
    singular(&words.concat())
}

/// The segments of `path`, with `{}` in place of each parameter.
pub(super) fn outline(path: &str) -> String {
    let mut parts = path.trim_end_matches('/').split('{');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| {
        done + "{}" + part.split_once('}').map_or(part, |(_, rest)| rest)
    })
}

/// The names of the parameters in `path`, in order.
pub(super) fn parameters(path: &str) -> impl Iterator<Item = &str> {
    path.split('{')
        .skip(1)
        .filter_map(|part| Some(part.split_once('}')?.0))
}

/// The starts of `path` that end with a segment that has a parameter, the shortest first.
pub(super) fn member_paths(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    let ends = path
        .match_indices('/')
        .map(|(end, _)| end)
        .chain([path.len()]);
    let starts = ends.filter_map(|end| path.get(..end));
    starts.filter(|start| {
        start
            .rsplit('/')
            .next()
            .is_some_and(|segment| segment.contains('}'))
    })
}

/// The segments of `path` that have no parameter.
pub(super) fn literals(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/')
        .filter(|segment| !segment.is_empty() && !segment.contains('{'))
}

/// The sort of record that `path` is about: `product` for `/shops/{shop}/products/{id}`.
pub(super) fn noun(path: &str) -> String {
    singular(&plain(literals(path).next_back().unwrap_or("record")))
}

/// Whether setting a flag of this name may reach past its own record, or shut that record.
pub(super) fn is_risky_flag(name: &str) -> bool {
    const RISKY: &str = "admin superuser staff root notify send mirror default primary global overwrite force \
        purge delete deleted replace all archived disabled locked";
    words(name)
        .iter()
        .any(|word| RISKY.split_whitespace().any(|it| it == word))
}

/// Whether `glob` matches all of `name`. Only `*` is special, and it crosses slashes.
pub(super) fn matches_glob(glob: &str, name: &str) -> bool {
    let mut parts = glob.split('*');
    let Some(mut rest) = name.strip_prefix(parts.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    for part in parts {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

/// A name that a template can use.
pub(super) fn variable(name: &str) -> String {
    let name = words(&name.replace(|it: char| !it.is_ascii_alphanumeric(), "_")).join("_");
    if name.starts_with(|it: char| it.is_ascii_alphabetic()) {
        name
    } else {
        format!("record_{name}")
    }
}

/// The variable of the spec that holds the credential called `name`. Its ending has it masked.
pub(super) fn credential_variable(name: &str) -> String {
    variable(&format!("{name}_secret"))
}
