//! Why a model cannot be loaded or saved.

use serde::{Serialize, Serializer};

thread_local! {
    /// Why the last model was refused. A format's error does not tell our reasons from serde's own.
    pub(super) static REFUSAL: std::cell::Cell<Option<String>> = const { std::cell::Cell::new(None) };
}

pub(super) fn refuse<E: serde::de::Error>(reason: String) -> E {
    let error = E::custom(&reason);
    REFUSAL.set(Some(reason));
    error
}

/// A wire type, or the reason why this model has none.
pub enum Saveable<W> {
    /// It is written as the wire type is.
    Yes(W),
    /// Writing it fails with this message.
    No(String),
}

impl<W: Serialize> Serialize for Saveable<W> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Yes(wire) => wire.serialize(serializer),
            Self::No(reason) => {
                REFUSAL.set(Some(reason.clone()));
                Err(serde::ser::Error::custom(reason))
            }
        }
    }
}
