//! Turns a value's bounds into the keys of a limit, leaving out what would be a false alarm.

use rust_decimal::Decimal;

use super::{
    DraftOptions,
    document::Document,
    fill::{Fill, Keys},
    operation::{ApiOperation, InputPlace},
    pattern::{Stretchable, compiled},
    range::{Range, exact_digits},
    sample::{Nth, Sampler, can_differ, format_of, unique_length},
    schema::{Schema, SchemaType, Span},
    sites::ValueSlot,
};

/// Servers refuse a request line or a header at about twice this, whatever the app would say.
const LONGEST_IN_HEAD: u64 = 4000;
const LONGEST_TEXT: u64 = 1_000_000;
const LARGEST_FILE: u64 = 1 << 30;
const MOST_ITEMS: u64 = 20_000;
const MOST_FIELDS: u64 = 400;
/// The bytes that one astral character takes in a URL.
const WIDEST_ENCODED: u64 = 12;
const LONGEST_EMAIL: u64 = 254;
const LONGEST_URL: u64 = 2083;

#[derive(Default)]
pub(super) struct Bounds {
    /// Empty if no bound is left to try.
    pub keys: Keys,
    /// Why the probe cannot run as it is drafted.
    pub gaps: Vec<String>,
    /// Why some of the bounds are not among the keys.
    pub left_out: Vec<String>,
    skip: Vec<&'static str>,
}

pub(super) fn of<'d>(
    site: &ValueSlot<'_, 'd>,
    operation: &ApiOperation<'d>,
    options: &DraftOptions,
) -> Bounds {
    let mut bounds = Bounds::default();
    match site.schema.kind {
        SchemaType::Integer | SchemaType::Number => bounds.number(&site.schema),
        SchemaType::List => bounds.items(site, operation.document, options),
        SchemaType::Text if site.schema.is_binary() => bounds.file(site),
        SchemaType::Text => bounds.text(site, operation, options),
        _ => bounds
            .left_out
            .push("no unit counts the properties of an object".to_owned()),
    }
    if site.is_ambiguous {
        bounds.gaps.push(
            "a value past the bound may fit another branch of its `anyOf` or `oneOf`".to_owned(),
        );
    }
    bounds.gaps.extend(site.condition(operation.document));
    if site.schema.has_exceptions {
        bounds
            .gaps
            .push("its `not` may rule out a value inside the bounds".to_owned());
    }
    if site.schema.kind == SchemaType::List
        && matches!(
            site.input.place,
            InputPlace::Header | InputPlace::Cookie | InputPlace::Path
        )
    {
        bounds
            .gaps
            .push("servers disagree on how a list is written there".to_owned());
    }
    if site.may_repeat_a_neighbour() {
        bounds.gaps.push(
            "the other items of its list must differ from each value that is tried".to_owned(),
        );
    }
    if !bounds
        .keys
        .iter()
        .any(|(key, _)| key == "min" || key == "max")
    {
        bounds.keys.clear();
    } else if !bounds.skip.is_empty() {
        bounds.skip.sort_unstable();
        bounds.skip.dedup();
        let variants = bounds.skip.drain(..).map(Fill::text).collect();
        bounds.set("skip", Fill::List(variants));
    }
    bounds
}

impl Bounds {
    fn set(&mut self, key: &str, value: Fill) {
        self.keys.push((key.to_owned(), value));
    }

    /// Sets the ends that are practical to try. If neither is, both stay for the user to change.
    fn ends(
        &mut self,
        ends: [Option<Decimal>; 2],
        objection: impl Fn(Decimal) -> Option<&'static str>,
    ) {
        let has_practical = ends.iter().flatten().any(|end| objection(*end).is_none());
        for (key, end) in ["min", "max"].into_iter().zip(ends) {
            let Some(end) = end else { continue };
            match objection(end).map(|objection| format!("its {key} of {end} {objection}")) {
                Some(reason) if has_practical => self.left_out.push(reason),
                reason => {
                    self.gaps.extend(reason);
                    self.set(key, Fill::token(end));
                }
            }
        }
    }

    fn number(&mut self, schema: &Schema<'_>) {
        let Some(range) = Range::of(schema) else {
            return self.left_out.push("no number fits its bounds".to_owned());
        };
        self.ends([range.min, range.max], |end| {
            let is_near =
                |bits: u32| (end.abs() - Decimal::from(1_u64 << bits)).abs() <= Decimal::ONE;
            let steps = end.abs().checked_div(range.step);
            let is_inexact =
                steps.is_none_or(|steps| steps >= Decimal::from(10_u64.pow(exact_digits(schema))));
            (is_near(31) || is_near(32) || is_inexact)
                .then_some("looks like the end of a number type rather than a promise")
        });
        self.set("unit", Fill::text("number"));
        if range.step != Decimal::ONE {
            self.set("step", Fill::token(range.step));
        }
    }

    fn sizes(&mut self, site: &ValueSlot<'_, '_>, mut span: Span, most: u64, unit: &str) {
        if span.max.is_some_and(|max| max < span.min.max(1)) {
            return self
                .left_out
                .push("no value fits its bounds, or only an empty one".to_owned());
        }
        // Outside JSON an empty value is no value, which an optional field allows.
        let place = site.input.place;
        let is_text = !matches!(place, InputPlace::Json(_));
        let may_be_empty =
            is_text && !site.is_required() || place == InputPlace::Path || site.schema.allows_blank;
        if span.min > 0 && may_be_empty {
            self.skip.push("far");
            if span.min == 1 {
                span.min = 0;
                self.left_out.push(
                    "below its min of 1 the value is empty, which counts as leaving it out or is allowed"
                        .to_owned(),
                );
            }
        }
        let ends = [Some(span.min).filter(|min| *min > 0), span.max];
        self.ends(ends.map(|end| end.map(Decimal::from)), |end| {
            (end > most.into()).then_some("is more than a server is likely to take there")
        });
        self.set("unit", Fill::text(unit));
        // A schema counts the CRLF of a form as two characters, where a person types one.
        if unit == "chars" && matches!(site.input.place, InputPlace::Form | InputPlace::Multipart) {
            self.skip.push("newlines");
        }
    }

    fn file(&mut self, site: &ValueSlot<'_, '_>) {
        self.sizes(site, site.schema.length, LARGEST_FILE, "bytes");
        if !matches!(site.input.place, InputPlace::Multipart | InputPlace::Raw(_)) {
            self.gaps
                .push("only a multipart or a raw body can carry a file".to_owned());
        }
    }

    fn items<'d>(
        &mut self,
        site: &ValueSlot<'_, 'd>,
        document: &'d Document,
        options: &DraftOptions,
    ) {
        let schema = &site.schema;
        let most = match site.input.place {
            InputPlace::Json(_) => MOST_ITEMS,
            InputPlace::Form => MOST_FIELDS,
            _ => MOST_FIELDS / 10,
        };
        self.sizes(site, schema.count, most, "items");
        let (item, mut sampler) = (schema.item(document), Sampler::new(document, options));
        let needed = schema
            .count
            .max
            .unwrap_or(schema.count.min)
            .saturating_add(1);
        if !schema.tuple.is_empty() {
            self.gaps
                .push("each of its places has a schema of its own".to_owned());
        } else if schema.has_unique_items && !can_differ(&item, needed) {
            self.gaps
                .push(format!("it takes {needed} items that all differ"));
        }
        if schema.has_unique_items {
            self.skip.push("far");
        }
        let mut value = sampler.value(&item, site.field, Nth::Indexed);
        if item.is_binary() {
            value = Fill::file(value);
        }
        self.set("item", value);
        self.gaps.extend(sampler.gaps);
    }

    fn text(
        &mut self,
        site: &ValueSlot<'_, '_>,
        operation: &ApiOperation<'_>,
        options: &DraftOptions,
    ) {
        let (schema, place) = (&site.schema, site.input.place);
        let mut span = schema.length;
        let mut most = if place.is_body() {
            LONGEST_TEXT
        } else {
            LONGEST_IN_HEAD
        };
        let longest = span.max.unwrap_or(span.min);
        match place {
            InputPlace::Header | InputPlace::Cookie => self.skip.extend(["wide", "newlines"]),
            _ if longest.saturating_mul(WIDEST_ENCODED) > most => self.skip.push("wide"),
            _ => {}
        }
        if place == InputPlace::Path {
            self.skip.push("newlines");
        }
        if !schema.patterns.is_empty() {
            self.skip.extend(["wide", "newlines"]);
            return self.patterned(site, most);
        }

        let (stamp, stamp_length) = match unique_length(options) {
            length if span.holds(length + 25) || span.min > length => ("{{ unique }}", length),
            _ => ("{{ random(6) }}", 6),
        };
        let mut filler = Keys::new();
        let mut shape = |shape: String| filler.push(("shape".to_owned(), Fill::Template(shape)));
        // The size of the smallest value that the shape makes.
        let smallest = match format_of(schema, site.field) {
            // Before the `@` only 64 characters are allowed, and between two dots 63.
            "email" => {
                most = LONGEST_EMAIL;
                shape(format!("{stamp}@a{{{{ pad }}}}a.example.com"));
                filler.push((
                    "alphabet".to_owned(),
                    Fill::text(format!("{}.", "a".repeat(40))),
                ));
                stamp_length + 15
            }
            "uri" => {
                most = LONGEST_URL;
                shape(format!("https://example.invalid/{stamp}{{{{ pad }}}}"));
                stamp_length + 24
            }
            "password" => {
                filler.push(("alphabet".to_owned(), Fill::text("Pw9!xk4#Tq")));
                0
            }
            "" if operation.writes() && place.is_body() => {
                // What is stored may have to be unique, and the good value is sent twice.
                if span.min == 0 && stamp_length > 6 || span.min > stamp_length {
                    shape(format!("{stamp}{{{{ pad }}}}"));
                } else {
                    let length = (span.nearest(16) * 2 / 3).clamp(1, 8);
                    shape(format!("{{{{ random({length})[:n] }}}}{{{{ pad }}}}"));
                    filler.push(("good".to_owned(), Fill::token(span.nearest(length + 4))));
                }
                0
            }
            "" => 0,
            format => {
                self.gaps.push(format!(
                    "it must be in the format `{format}`; give it a `shape` that is"
                ));
                0
            }
        };
        if smallest > 0 {
            self.skip.extend(["wide", "newlines"]);
            if span.max.is_some_and(|max| max <= smallest) {
                self.gaps
                    .push("its max is too small for the drafted `shape`".to_owned());
            } else if (1..=smallest).contains(&span.min) {
                span.min = 0;
                self.left_out.push(format!(
                    "its min of {} is shorter than the values that fit its format",
                    schema.length.min
                ));
            }
        }
        self.sizes(site, span, most, "chars");
        self.keys.append(&mut filler);
    }

    /// Text that must match a pattern, which may have bounds of its own.
    fn patterned(&mut self, site: &ValueSlot<'_, '_>, most: u64) {
        let (schema, mut span) = (&site.schema, site.schema.length);
        let regexes: Option<Vec<_>> = schema
            .patterns
            .iter()
            .take(8)
            .map(|it| compiled(it))
            .collect();
        let takes = |text: &str| {
            regexes
                .as_ref()
                .is_some_and(|all| all.iter().all(|it| it.is_match(text)))
        };
        let fits = |text: &Stretchable, length: u64| {
            let instance = text.instance(length.min(most));
            instance.chars().count() as u64 == length.min(most) && takes(&instance)
        };
        let top = span.max.unwrap_or(span.min + 2);
        let text = (schema
            .patterns
            .iter()
            .take(8)
            .filter_map(|pattern| Stretchable::of(pattern)))
        .find(|text| {
            !text.alphabet.is_empty() && fits(text, top) && (top < 2 || fits(text, top - 1))
        })
        .filter(|_| format_of(schema, site.field).is_empty() || schema.format.is_empty());
        let Some(text) = text else {
            let pattern = schema.patterns.first().unwrap_or(&"");
            self.gaps.push(format!(
                "it must match the pattern `{pattern:.200}`; give it an `alphabet` or a `shape` that does"
            ));
            return self.sizes(site, span, most, "chars");
        };
        if span.min > 0 && (span.min <= text.fixed() || !fits(&text, span.min)) {
            self.left_out.push(format!(
                "its min of {} is shorter than the values that fit its pattern",
                span.min
            ));
            span.min = 0;
        }
        self.sizes(site, span, most, "chars");
        // What is stored may have to be unique, so the text starts with random letters where the pattern allows.
        let is_free = text.fixed() == 0
            && [span.min.max(1), top].into_iter().all(|length| {
                let starts = ["a1bcdefg", "z9234567"]
                    .map(|it| it.chars().take(length as usize).collect::<String>());
                starts.into_iter().all(|before| {
                    fits(
                        &Stretchable {
                            before,
                            least: 0,
                            ..text.clone()
                        },
                        length,
                    )
                })
            });
        let good = span.nearest((text.fixed() + text.least).max(12));
        if is_free {
            let length = (good * 2 / 3).clamp(1, 8);
            self.set(
                "shape",
                Fill::Template(format!("{{{{ random({length})[:n] }}}}{{{{ pad }}}}")),
            );
        } else if text.fixed() > 0 {
            self.set("shape", text.shape());
        }
        self.set("alphabet", Fill::text(text.alphabet));
        self.set("good", Fill::token(good));
    }
}
