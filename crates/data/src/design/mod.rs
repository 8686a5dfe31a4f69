//! The parts of which an encoding and a formula's design are both made. They promise nothing to users.

mod categories;
mod coding;
mod missing;
mod products;
mod quantity;
mod reading;
#[cfg(feature = "serde")]
pub mod saved;
mod survey;

pub(crate) use categories::Matching;
pub use categories::{Categories, refuse_identifier};
pub use coding::{average_level, indicators, with_unseen};
pub use missing::Missing;
pub use products::{Layout, Products, Variable};
pub use quantity::{Quantity, days_of_text};
pub use reading::Reading;
pub use survey::Survey;
#[cfg(feature = "stream")]
pub(crate) use survey::{Tally, other_question};
