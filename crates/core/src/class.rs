//! The class labels of a model that is fitted to a table.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

/// A level of a table's response. Classes are ordered as the column's levels are, and not by their
/// spelling: `9` comes before `10`, and `low` before `high` if the table says so.
///
/// ```
/// use statlearn_core::Class;
///
/// assert!(Class::new(0, "low") < Class::new(1, "high"));
/// assert_eq!(Class::new(0, "low").to_string(), "low");
/// ```
#[derive(Clone)]
pub struct Class {
    place: u32,
    name: Arc<str>,
}

impl Class {
    /// The class at this place among the levels.
    pub fn new(place: u32, name: &str) -> Self {
        Self { place, name: name.into() }
    }

    /// Its label in the table.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its place among the classes of its response.
    pub fn place(&self) -> u32 {
        self.place
    }

    /// The name of a column that holds its probabilities.
    pub fn probability_name(&self) -> String {
        format!("probability_{self}")
    }
}

impl Ord for Class {
    fn cmp(&self, other: &Self) -> Ordering {
        self.place.cmp(&other.place)
    }
}

impl PartialOrd for Class {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        self.place == other.place
    }
}

impl Eq for Class {}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.name(), f)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The saved form is the pair of the place and the name, and never changes.
#[cfg(feature = "serde")]
mod wire {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Class;

    impl Serialize for Class {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            (self.place, self.name()).serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for Class {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let (place, name) = <(u32, String)>::deserialize(deserializer)?;
            Ok(Self::new(place, &name))
        }
    }
}
