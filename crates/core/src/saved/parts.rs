//! Checksums of models that hold other models, as a pipeline does.
//!
//! A checksum is verified by writing the parsed model's binary form again. But a part that was
//! migrated as it was read would now be written in another form than the file had. So each such
//! part is remembered, and is written as it was in the file while that checksum is computed.
//! serde carries no context from a whole to its parts, so this one is kept by the thread.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::convert::Infallible;

use serde::ser::{Error, SerializeTuple};
use serde::{Serialize, Serializer};

type Written<T> = Result<T, postcard::SerializerError<Infallible, Infallible>>;

/// For each part that loading changed, from its binary form now to that in the file.
#[derive(Default)]
pub(super) struct Parts(HashMap<Vec<u8>, Vec<u8>>);

thread_local! {
    /// The parts of the model that is being parsed.
    static PARSED: RefCell<Option<Parts>> = const { RefCell::new(None) };
    /// The parts of the model whose checksum is being computed.
    static CHECKED: Cell<Option<Parts>> = const { Cell::new(None) };
}

impl Parts {
    /// Runs `parse`, and gives the parts that were [`record`]ed meanwhile.
    pub fn gather<T>(parse: impl FnOnce() -> T) -> (T, Self) {
        let of_outer_model = PARSED.replace(Some(Self::default()));
        let parsed = parse();
        (parsed, PARSED.replace(of_outer_model).unwrap_or_default())
    }

    /// Runs `write`, during which these parts are written as they were in the file.
    pub fn while_writing<T>(self, write: impl FnOnce() -> T) -> T {
        CHECKED.set((!self.0.is_empty()).then_some(self));
        let written = write();
        CHECKED.set(None);
        written
    }
}

/// Remembers a model that has just been loaded, if it is a part of another and has changed.
pub(super) fn record(
    model: &impl Serialize,
    in_file: impl FnOnce() -> Written<Vec<u8>>,
) -> Written<()> {
    let Some(mut parts) = PARSED.take() else { return Ok(()) };
    let now = postcard::to_vec(model)?;
    let in_file = in_file()?;
    if now != in_file {
        parts.0.insert(now, in_file);
    }
    PARSED.set(Some(parts));
    Ok(())
}

/// Writes an envelope: as it is or, within [`Parts::while_writing`], as it was.
pub(super) fn serialize<E: Serialize, S: Serializer>(
    envelope: impl FnOnce() -> Written<E>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    // Taken, so that the envelope's own parts are written as they are now.
    let parts = CHECKED.take();
    let envelope = envelope().map_err(Error::custom)?;
    let Some(parts) = parts else { return envelope.serialize(serializer) };
    let now = postcard::to_vec(&envelope).map_err(Error::custom)?;
    let bytes = parts.0.get(&now).unwrap_or(&now);
    // postcard writes a tuple of bytes with nothing around them.
    let mut tuple = serializer.serialize_tuple(bytes.len())?;
    bytes.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
    CHECKED.set(Some(parts));
    tuple.end()
}
