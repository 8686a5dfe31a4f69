//! The saved form of a classifier's labels.

use std::any::type_name;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer, ser};

use crate::{Error, ErrorKind, Result};

/// Labels, with the name of their type.
///
/// A binary format holds bare values, which another type would read as other values. So the
/// labels are kept as JSON text, which means the same to every type that can hold them.
#[derive(Serialize, Deserialize)]
pub struct ClassesV1 {
    label_type: String,
    labels: String,
}

impl ClassesV1 {
    /// Records these labels.
    pub fn new<L: Serialize>(labels: &[L]) -> Result<Self> {
        let labels = serde_json::to_string(labels)
            .map_err(|cause| Error::new(ErrorKind::SavedModel, cause.to_string()))?;
        Ok(Self { label_type: type_name::<L>().to_owned(), labels })
    }

    /// The same labels as values of `L`, if it can hold them.
    pub fn labels<L: DeserializeOwned>(&self) -> Result<Vec<L>> {
        serde_json::from_str(&self.labels).map_err(|cause| {
            let message = format!(
                "its labels were saved as {}, and cannot be loaded as {} ({cause})",
                self.label_type,
                type_name::<L>()
            );
            Error::new(ErrorKind::SavedModel, message)
        })
    }
}

/// Borrowed labels, which are written as [`ClassesV1`].
pub struct Classes<'a, L>(pub &'a [L]);

impl<L: Serialize> Serialize for Classes<'_, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ClassesV1::new(self.0).map_err(ser::Error::custom)?.serialize(serializer)
    }
}
