//! Saving and loading models (feature `serde`).
//!
//! Every model implements serde's traits, so any serde format works that keeps floats exact.
//! The four functions here cover JSON and a compact binary form.
//!
//! A saved model is an envelope of three fields: `format`, such as `statlearn/PcaModel/1`, which
//! names the type and the version of its layout; `model`; and `sum`, a CRC-32 of the model's
//! binary form. Loading checks all three, and then the model's own invariants.
//!
//! ```
//! use statlearn_core::{Report, saved};
//!
//! let report = Report::new(12, true);
//! let json = saved::to_json(&report)?;
//! assert_eq!(saved::from_json::<Report>(&json)?, report);
//! assert!(saved::from_json::<Report>(&json.replace(":12", ":13")).is_err());
//! # Ok::<(), statlearn_core::Error>(())
//! ```

use std::fmt::Display;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, ErrorKind, Result};

fn failure(action: &str, cause: impl Display) -> Error {
    Error::new(ErrorKind::SavedModel, format!("cannot {action} the model: {cause}"))
}

/// A model as JSON.
pub fn to_json(model: &impl Serialize) -> Result<String> {
    serde_json::to_string(model).map_err(|cause| failure("save", cause))
}

/// A model from the output of [`to_json`].
pub fn from_json<M: DeserializeOwned>(json: &str) -> Result<M> {
    serde_json::from_str(json).map_err(|cause| failure("load", cause))
}

/// A model in the binary postcard format.
pub fn to_bytes(model: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(model).map_err(|cause| failure("save", cause))
}

/// A model from the output of [`to_bytes`].
pub fn from_bytes<M: DeserializeOwned>(bytes: &[u8]) -> Result<M> {
    REFUSAL.take();
    match postcard::take_from_bytes(bytes) {
        Ok((model, [])) => Ok(model),
        Ok((_, rest)) => Err(failure("load", format!("{} stray bytes follow it", rest.len()))),
        Err(cause) => {
            let damaged = || format!("the file is damaged or cut short ({cause})");
            Err(failure("load", REFUSAL.take().unwrap_or_else(damaged)))
        }
    }
}

thread_local! {
    /// Why the last envelope was refused: postcard drops the text of custom errors.
    static REFUSAL: std::cell::Cell<Option<String>> = const { std::cell::Cell::new(None) };
}

fn refuse<E: serde::de::Error>(reason: String) -> E {
    let error = E::custom(&reason);
    REFUSAL.set(Some(reason));
    error
}

/// The name and the current layout version of a saved type.
#[doc(hidden)]
pub trait Format {
    const NAME: &'static str;
    const VERSION: u32;
}

/// The `format` field. It comes first, so a foreign file is refused before its body is parsed.
struct Tag<M>(PhantomData<M>);

impl<M: Format> Serialize for Tag<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format!("statlearn/{}/{}", M::NAME, M::VERSION))
    }
}

impl<'de, M: Format> Deserialize<'de> for Tag<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let tag = String::deserialize(deserializer)?;
        let parts = tag.strip_prefix("statlearn/").and_then(|rest| rest.split_once('/'));
        let reason = match parts.and_then(|(name, version)| Some((name, version.parse().ok()?))) {
            Some((name, _)) if name != M::NAME => format!("it holds a {name}, not a {}", M::NAME),
            Some((_, version)) if M::VERSION == version => return Ok(Self(PhantomData)),
            Some((name, version)) if M::VERSION < version => format!(
                "its {name} has format version {version}, but this release reads up to {}; \
                 upgrade statlearn",
                M::VERSION
            ),
            _ => "it is not a statlearn model".to_owned(),
        };
        Err(refuse(reason))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[serde(bound(serialize = "M: Format, W: Serialize"))]
#[serde(bound(deserialize = "M: Format, W: Deserialize<'de>"))]
struct Envelope<M, W> {
    format: Tag<M>,
    model: W,
    sum: u32,
}

fn checksum(wire: &impl Serialize) -> postcard::Result<u32> {
    postcard::to_stdvec(wire).map(|bytes| crc32fast::hash(&bytes))
}

#[doc(hidden)]
pub fn seal<M: Format, S: Serializer>(
    model: impl Serialize,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let sum = checksum(&model).map_err(serde::ser::Error::custom)?;
    Envelope { format: Tag::<M>(PhantomData), model, sum }.serialize(serializer)
}

#[doc(hidden)]
pub fn open<'de, M: Format, W: Serialize + Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
    from_wire: impl FnOnce(W) -> Result<M>,
) -> Result<M, D::Error> {
    let Envelope::<M, W> { model, sum, .. } = Envelope::deserialize(deserializer)?;
    // A fuzzer cannot guess checksums, and would never reach the checks behind this one.
    if checksum(&model) != Ok(sum) && !cfg!(fuzzing) {
        return Err(refuse(format!("its {} is damaged: the checksum differs", M::NAME)));
    }
    from_wire(model).map_err(|cause| refuse(format!("its {} is invalid: {cause}", M::NAME)))
}

/// Implements serde's traits for a model through its wire type. The model supplies private
/// `to_wire(&self) -> Wire` and `from_wire(Wire) -> Result<Self>`, which checks every invariant.
#[doc(hidden)]
#[macro_export]
macro_rules! saved_model {
    ($model:ident $(<$($param:ident $(: $bound:path)?),+>)?, version $version:literal as $wire:ty) => {
        impl$(<$($param $(: $bound)?),+>)? $crate::saved::Format for $model$(<$($param),+>)? {
            const NAME: &'static str = stringify!($model);
            const VERSION: u32 = $version;
        }

        impl$(<$($param: serde::Serialize $(+ $bound)?),+>)? serde::Serialize
            for $model$(<$($param),+>)?
        {
            fn serialize<S: serde::Serializer>(
                &self,
                serializer: S,
            ) -> ::std::result::Result<S::Ok, S::Error> {
                $crate::saved::seal::<Self, S>(self.to_wire(), serializer)
            }
        }

        impl<'de $($(, $param: serde::Serialize + serde::Deserialize<'de> $(+ $bound)?)+)?>
            serde::Deserialize<'de> for $model$(<$($param),+>)?
        {
            fn deserialize<D: serde::Deserializer<'de>>(
                deserializer: D,
            ) -> ::std::result::Result<Self, D::Error> {
                $crate::saved::open::<Self, $wire, D>(deserializer, Self::from_wire)
            }
        }
    };
}
