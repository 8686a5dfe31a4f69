//! An encoder from a config file.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::{Encoder, Missing, TfIdf};

/// The builder's settings, by their names. Those that take a column take a list or a map of them.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    columns: Option<Vec<String>>,
    target: Option<String>,
    exclude: Vec<String>,
    categorical: Vec<String>,
    text: BTreeMap<String, TfIdf>,
    missing: Missing,
    indicate_missing: bool,
    pool_rare: usize,
    drop_first: Option<bool>,
    allow_unseen: bool,
    sparse: Option<bool>,
}

impl<'de> Deserialize<'de> for Encoder {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let settings = Settings::deserialize(deserializer)?;
        let mut encoder = Self::new()
            .missing(settings.missing)
            .indicate_missing(settings.indicate_missing)
            .pool_rare(settings.pool_rare)
            .allow_unseen(settings.allow_unseen);
        encoder = settings.columns.into_iter().fold(encoder, Self::columns);
        encoder = settings.target.into_iter().fold(encoder, Self::target);
        encoder = settings.exclude.into_iter().fold(encoder, Self::exclude);
        encoder = settings.categorical.into_iter().fold(encoder, Self::categorical);
        encoder = settings.drop_first.into_iter().fold(encoder, Self::drop_first);
        encoder = settings.sparse.into_iter().fold(encoder, Self::sparse);
        Ok(settings
            .text
            .into_iter()
            .fold(encoder, |encoder, (name, tf_idf)| encoder.text(name, tf_idf)))
    }
}
