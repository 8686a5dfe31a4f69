//! The envelope around every saved model: its format, its body and its checksum.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, Serialize, Serializer};

use super::parts::{self, Parts};
use super::refusal::refuse;
use crate::Result;

const FIELDS: &[&str] = &["format", "model", "sum"];

/// The fixed name and the current layout version of a saved type.
pub trait Format {
    /// The name in files.
    const NAME: &'static str;
    /// The version that is written.
    const VERSION: u32;
}

/// A saved type that reads every version of its layout.
pub trait Load: Format + Serialize + Sized {
    /// Parses the `model` field of a file of the given version.
    fn read<'a, 'de, D: Deserializer<'de>>(
        version: u32,
        deserializer: D,
    ) -> Result<Body<'a, Self>, D::Error>
    where
        Self: 'a;
}

/// A parsed `model` field. The model is built only once its checksum has been verified.
pub struct Body<'a, M> {
    /// The binary form that the checksum covers.
    bytes: Vec<u8>,
    build: Box<dyn FnOnce() -> Result<M> + 'a>,
}

impl<'a, M> Body<'a, M> {
    /// Parses a wire type, from which `build` will make the model.
    pub fn read<'de, W: Serialize + DeserializeOwned + 'a, D: Deserializer<'de>>(
        deserializer: D,
        build: impl FnOnce(W) -> Result<M> + 'a,
    ) -> Result<Self, D::Error> {
        let (wire, parts) = Parts::gather(|| W::deserialize(deserializer));
        let wire = wire?;
        let bytes = parts.while_writing(|| postcard::to_vec(&wire)).map_err(de::Error::custom)?;
        Ok(Self { bytes, build: Box::new(|| build(wire)) })
    }
}

fn tag<M: Format>(version: u32) -> String {
    format!("statlearn/{}/{version}", M::NAME)
}

/// The version in a `format` field that names the type `M`.
fn version_of<M: Format, E: de::Error>(tag: &str) -> Result<u32, E> {
    let name_and_version = tag.strip_prefix("statlearn/").and_then(|rest| rest.split_once('/'));
    match name_and_version.and_then(|(name, version)| Some((name, version.parse().ok()?))) {
        Some((name, version)) if name == M::NAME => Ok(version),
        Some((name, _)) => Err(refuse(format!("it holds a {name}, not a {}", M::NAME))),
        None => Err(refuse("it is not a statlearn model".to_owned())),
    }
}

/// The error for a version that this release cannot read.
pub fn unknown_version<M: Format, E: de::Error>(version: u32) -> E {
    let found = format!("its {} has format version {version}", M::NAME);
    refuse(if version > M::VERSION {
        format!("{found}, but this release reads up to {}; upgrade statlearn", M::VERSION)
    } else {
        format!("{found}, which no release has written; the file is damaged")
    })
}

#[derive(Serialize)]
struct Envelope<W> {
    format: String,
    model: W,
    sum: u32,
}

/// Writes a model's current wire type in its envelope.
pub fn seal<M: Format, S: Serializer>(
    wire: impl Serialize,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let envelope = || {
        let sum = crc32fast::hash(&postcard::to_vec(&wire)?);
        Ok(Envelope { format: tag::<M>(M::VERSION), model: &wire, sum })
    };
    parts::serialize(envelope, serializer)
}

/// Reads a model of any version from its envelope.
pub fn open<'de, M: Load, D: Deserializer<'de>>(deserializer: D) -> Result<M, D::Error> {
    deserializer.deserialize_struct("Envelope", FIELDS, EnvelopeVisitor(PhantomData))
}

/// Verifies the checksum, and builds the model.
fn verify<M: Load, E: de::Error>(version: u32, body: Body<'_, M>, sum: u32) -> Result<M, E> {
    // A fuzzer cannot guess checksums, and would never reach the checks behind this one.
    if crc32fast::hash(&body.bytes) != sum && !cfg!(fuzzing) {
        return Err(refuse(format!("its {} is damaged: the checksum differs", M::NAME)));
    }
    let model =
        (body.build)().map_err(|cause| refuse(format!("its {} is invalid: {cause}", M::NAME)))?;
    let in_file = || {
        let format = postcard::to_vec(&tag::<M>(version))?;
        Ok([format, body.bytes, postcard::to_vec(&sum)?].concat())
    };
    parts::record(&model, in_file).map_err(E::custom)?;
    Ok(model)
}

struct BodySeed<'a, M> {
    version: u32,
    model: PhantomData<&'a M>,
}

impl<M> BodySeed<'_, M> {
    fn new(version: u32) -> Self {
        Self { version, model: PhantomData }
    }
}

impl<'a, 'de, M: Load> DeserializeSeed<'de> for BodySeed<'a, M> {
    type Value = Body<'a, M>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        M::read(self.version, deserializer)
    }
}

struct EnvelopeVisitor<M>(PhantomData<M>);

impl<'de, M: Load> Visitor<'de> for EnvelopeVisitor<M> {
    type Value = M;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a saved {}", M::NAME)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<M, A::Error> {
        let missing = de::Error::missing_field;
        let format: String = fields.next_element()?.ok_or_else(|| missing("format"))?;
        let version = version_of::<M, _>(&format)?;
        let body = fields.next_element_seed(BodySeed::new(version))?;
        let body = body.ok_or_else(|| missing("model"))?;
        let sum = fields.next_element()?.ok_or_else(|| missing("sum"))?;
        verify(version, body, sum)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<M, A::Error> {
        let mut version = None;
        let mut body = None;
        let mut sum = None;
        // A database may reorder the fields, and the model cannot be parsed without its version.
        let mut early_body: Option<serde_json::Value> = None;
        while let Some(field) = fields.next_key::<String>()? {
            match (field.as_str(), version) {
                ("format", None) => {
                    version = Some(version_of::<M, _>(&fields.next_value::<String>()?)?);
                }
                ("format", Some(_)) => return Err(de::Error::duplicate_field("format")),
                ("model", Some(version)) => {
                    body = Some(fields.next_value_seed(BodySeed::new(version))?);
                }
                ("model", None) => early_body = Some(fields.next_value()?),
                ("sum", _) => sum = Some(fields.next_value()?),
                (other, _) => return Err(de::Error::unknown_field(other, FIELDS)),
            }
        }
        let missing = de::Error::missing_field;
        let version = version.ok_or_else(|| missing("format"))?;
        let body = match early_body {
            Some(value) => M::read(version, value).map_err(de::Error::custom)?,
            None => body.ok_or_else(|| missing("model"))?,
        };
        verify(version, body, sum.ok_or_else(|| missing("sum"))?)
    }
}
