//! Works out from a file's first rows how it is laid out.
//!
//! The rule: list the possible readings, keep those that are consistent with the whole sample, and
//! take the one that is left, or else ask. Each file here applies it to one question, and says what
//! consistent means there.
//!
//! | question | readings | file |
//! |---|---|---|
//! | What separates fields? | each delimiter | `delimiter` |
//! | Where does the table start and end? | a line is a note, or a row | `titles`, `footer` |
//! | What is its first row? | a header, or data | `header`, `numbered` |
//! | What is the decimal mark? | a point, or a comma | `decimal` |

mod choose;
mod decimal;
mod delimiter;
mod footer;
mod header;
mod numbered;
mod readings;
mod result;
mod row;
mod sample;
mod titles;

pub(super) use choose::ENCODING_REMEDY;
pub(super) use footer::{end_of_table, without_footer};
pub(super) use result::{Heading, Layout};
