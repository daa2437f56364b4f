//! Names that a release had, kept so that programs written against it still build.

/// The former name of [`TargetConfig`](crate::TargetConfig).
#[deprecated(note = "use `TargetConfig`")]
pub type Setting = crate::TargetConfig;

impl crate::Value {
    /// The same value, whose lists of more than `longest` items give their text as a [`Series`](crate::Series).
    #[deprecated(note = "fencepost no longer uses it")]
    pub fn with_series(&self, longest: usize) -> Self {
        match self {
            Self::List(items) if items.len() > longest => {
                let (count, items) = (items.len() as u64, std::sync::Arc::clone(items));
                let item = move |index| items.get(index as usize).cloned().unwrap_or(Self::Null);
                Self::Items(crate::value::Items {
                    count,
                    item: std::sync::Arc::new(item),
                })
            }
            Self::List(items) => {
                Self::List(items.iter().map(|it| it.with_series(longest)).collect())
            }
            Self::Map(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, it)| (key.clone(), it.with_series(longest)));
                Self::Map(std::sync::Arc::new(entries.collect()))
            }
            other => other.clone(),
        }
    }
}
