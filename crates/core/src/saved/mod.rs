//! Saving and loading models (feature `serde`).
//!
//! Every model implements serde's traits, so any serde format works that keeps floats exact.
//! The four functions here cover JSON and a compact binary form.
//!
//! A saved model is an envelope of three fields: `format`, such as `statlearn/PcaModel/1`, which
//! names the type and the version of its layout; `model`; and `sum`, a CRC-32 of the model's
//! binary form. Loading checks all three, migrates an older layout to the current one, and then
//! checks the model's own invariants.
//!
//! A classifier records its labels' type, and loads with any type that holds the same labels:
//! `&str` as `String`, or `i64` as `usize` if none is negative.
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

mod classes;
mod envelope;
mod parts;
mod refusal;

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

#[doc(hidden)]
pub use self::classes::{Classes, ClassesV1};
#[doc(hidden)]
pub use self::envelope::{Body, Format, Load, open, seal, unknown_version};
#[doc(hidden)]
pub use self::refusal::Saveable;

#[doc(hidden)]
pub use crate::names::wire::Named;

use self::refusal::REFUSAL;
use crate::{Error, ErrorKind, Result};

fn failure(action: &str, cause: impl Display) -> Error {
    Error::new(ErrorKind::SavedModel, format!("cannot {action} the model: {cause}"))
}

fn saving<T, E: Display>(write: impl FnOnce() -> Result<T, E>) -> Result<T> {
    REFUSAL.take();
    write().map_err(|cause| failure("save", REFUSAL.take().unwrap_or_else(|| cause.to_string())))
}

/// A model as JSON.
pub fn to_json(model: &impl Serialize) -> Result<String> {
    saving(|| serde_json::to_string(model))
}

/// A model from the output of [`to_json`].
pub fn from_json<M: DeserializeOwned>(json: &str) -> Result<M> {
    serde_json::from_str(json).map_err(|cause| failure("load", cause))
}

/// A model in the binary postcard format.
pub fn to_bytes(model: &impl Serialize) -> Result<Vec<u8>> {
    saving(|| postcard::to_vec(model))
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

/// Implements serde's traits for a model through its wire type. The model supplies private
/// `to_wire(&self) -> Wire` and `from_wire(Wire) -> Result<Self>`, which checks every invariant.
///
/// The name in quotes is the one in files, and stays when the type is renamed. Each older version
/// follows the current one, with a function from its wire type to a `Result` of the current one:
///
/// ```text
/// saved_model!(Tree as "Tree", version 2 as V2, version 1 as V1 => V1::migrate);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! saved_model {
    (
        $model:ident $(<$($param:ident $(: $bound:path)?),+>)? as $name:literal,
        version $version:literal as $wire:ty
        $(, version $old_version:literal as $old_wire:ty => $migrate:expr)* $(,)?
    ) => {
        impl$(<$($param $(: $bound)?),+>)? $crate::saved::Format for $model$(<$($param),+>)? {
            const NAME: &'static str = $name;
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

        impl$(<$($param: serde::Serialize + serde::de::DeserializeOwned $(+ $bound)?),+>)?
            $crate::saved::Load for $model$(<$($param),+>)?
        {
            fn read<'a, 'de, D: serde::Deserializer<'de>>(
                version: u32,
                deserializer: D,
            ) -> ::std::result::Result<$crate::saved::Body<'a, Self>, D::Error>
            where
                Self: 'a,
            {
                match version {
                    $version => $crate::saved::Body::read::<$wire, D>(deserializer, Self::from_wire),
                    $($old_version => $crate::saved::Body::read::<$old_wire, D>(
                        deserializer,
                        |old| Self::from_wire($migrate(old)?),
                    ),)*
                    _ => Err($crate::saved::unknown_version::<Self, _>(version)),
                }
            }
        }

        impl<'de $($(, $param: serde::Serialize + serde::de::DeserializeOwned $(+ $bound)?)+)?>
            serde::Deserialize<'de> for $model$(<$($param),+>)?
        {
            fn deserialize<D: serde::Deserializer<'de>>(
                deserializer: D,
            ) -> ::std::result::Result<Self, D::Error> {
                $crate::saved::open(deserializer)
            }
        }
    };
}
