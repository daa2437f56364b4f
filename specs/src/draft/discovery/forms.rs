//! The forms in which a text can be made longer and longer.

use crate::{
    draft::{
        fill::{Fill, Keys, keys},
        names::is_identifying,
        operation::ApiOperation,
        pattern::Stretchable,
        sample::{Sampler, guessed_format},
        sites::ValueSlot,
    },
    template::escape,
};

/// What a stamp looks like, to hold a form against a schema.
const A_STAMP: &str = "fpa1bcdefgh";

/// A text with a pad in it.
#[derive(Clone)]
pub(super) struct TextForm {
    /// The templates before and after the pad.
    around: [String; 2],
    alphabet: Option<String>,
    /// The length of the pad in the good value.
    pad: u64,
}

impl TextForm {
    /// Those that the schema allows, the most usual first.
    pub fn all_for<'d>(
        site: &ValueSlot<'_, 'd>,
        operation: &ApiOperation<'d>,
        sampler: &Sampler<'_, 'd>,
    ) -> Vec<Self> {
        let schema = &site.schema;
        let form = |before: &str, pad: u64, after: &str| Self {
            around: [before, after].map(str::to_owned),
            alphabet: None,
            pad,
        };
        let url = form("https://example.invalid/{{ stamp }}", 1, "");
        let email = form("{{ stamp }}", 1, "@example.com");
        let mut forms = match guessed_format(schema, site.field) {
            "uri" => vec![url],
            "email" => vec![email],
            "hostname" | "idn-hostname" => vec![form("{{ stamp }}", 1, ".invalid")],
            "password" => vec![
                form("Pw9!{{ stamp }}", 1, ""),
                form("Pw9!{{ stamp[-4:] }}", 1, ""),
            ],
            "" | "binary" => {
                let long = schema.length.min.clamp(32, 500) - A_STAMP.len() as u64;
                let mut forms = vec![form("{{ stamp }}", 2, ""), form("f{{ stamp[-4:] }}", 1, "")];
                // So short a name may be that of a record which is there already.
                let is_safe =
                    operation.reads() || !is_identifying(site.field) && site.input.place.is_body();
                forms.extend(is_safe.then(|| form("f", 1, "")));
                forms.extend([form("{{ stamp }}", long, ""), url, email]);
                forms
            }
            _ => Vec::new(),
        };
        let patterned = schema
            .patterns
            .iter()
            .take(2)
            .filter_map(|it| Stretchable::of(it));
        forms.extend(patterned.filter(|it| !it.alphabet.is_empty()).map(|it| {
            Self {
                around: [escape(&it.before), escape(&it.after)],
                pad: it
                    .least
                    .max(schema.length.nearest(6).saturating_sub(it.fixed()))
                    .max(1),
                alphabet: Some(it.alphabet),
            }
        }));
        forms.retain(|form| {
            let instance = form
                .longer_by(0)
                .to_template("")
                .replace("{{ stamp }}", A_STAMP);
            sampler.allows(schema, &instance.replace("{{ stamp[-4:] }}", "e1gh"))
        });
        forms
    }

    /// The good value, with `more` characters in its pad.
    pub fn longer_by(&self, more: u64) -> Fill {
        let letters = self.alphabet.as_deref().unwrap_or("a").chars().cycle();
        let pad: String = letters.take((self.pad + more) as usize).collect();
        let [before, after] = &self.around;
        Fill::Template(format!("{before}{}{after}", escape(&pad)))
    }

    pub fn keys(&self) -> Keys {
        let [before, after] = &self.around;
        let mut own = keys([(
            "shape",
            Fill::Template(format!("{before}{{{{ pad }}}}{after}")),
        )]);
        own.extend(
            self.alphabet
                .iter()
                .map(|it| ("alphabet".to_owned(), Fill::text(it))),
        );
        own
    }
}
