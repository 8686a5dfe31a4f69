//! Splits rows into fields, and reads numbers from them.

use std::borrow::Cow;

use statlearn_core::Result;
use unicode_normalization::UnicodeNormalization;

use super::Delimiter;
use crate::blocks::{Block, count_lines, parse_error};

impl Delimiter {
    pub(super) fn bytes(self) -> &'static [u8] {
        match self {
            Self::Comma => b",",
            Self::Semicolon => b";",
            Self::Tab => b"\t",
            Self::Pipe => b"|",
            Self::Whitespace => b" \t",
        }
    }

    /// Calls `visit(line, record)` for each row that is not blank, for as long as it returns `true`.
    pub(super) fn for_each_record(
        self,
        block: &Block,
        mut visit: impl FnMut(usize, &csv::ByteRecord) -> Result<bool>,
    ) -> Result<()> {
        let is_spaced = self == Self::Whitespace;
        let untabbed: Vec<u8>;
        let mut bytes = &block.bytes[..];
        if is_spaced {
            untabbed = bytes.iter().map(|&byte| if byte == b'\t' { b' ' } else { byte }).collect();
            bytes = &untabbed;
        }
        let mut builder = csv::ReaderBuilder::new();
        let mut reader =
            builder.delimiter(self.bytes()[0]).has_headers(false).flexible(true).from_reader(bytes);
        let (mut record, mut compact) = (csv::ByteRecord::new(), csv::ByteRecord::new());
        let (mut line, mut counted) = (block.first_line, 0);
        loop {
            let mut start = reader.position().byte() as usize;
            start += bytes[start..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            (line, counted) = (line + count_lines(&bytes[counted..start]), start);
            if !reader.read_byte_record(&mut record).map_err(|cause| parse_error(line, cause))? {
                return Ok(());
            }
            if is_spaced {
                compact.clear();
                record
                    .iter()
                    .filter(|field| !field.is_empty())
                    .for_each(|field| compact.push_field(field));
                std::mem::swap(&mut record, &mut compact);
            }
            if record.iter().any(|field| !tidy(field).is_empty()) && !visit(line, &record)? {
                return Ok(());
            }
        }
    }
}

/// A field without its padding, or the quotes that padding hid from the splitter.
pub(super) fn tidy(field: &[u8]) -> &[u8] {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}' | '\u{1a}');
    let trimmed =
        std::str::from_utf8(field).map_or(field, |text| text.trim_matches(is_padding).as_bytes());
    match trimmed {
        [b'"', inner @ .., b'"'] if trimmed.len() < field.len() => inner.trim_ascii(),
        _ => trimmed,
    }
}

/// A field as text in which an accented letter has one spelling, whichever program wrote it.
pub(super) fn text(field: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(field);
    if field.is_ascii() { text } else { text.nfc().collect() }
}

pub(super) fn is_usual_missing_marker(field: &[u8]) -> bool {
    const MARKERS: [&str; 7] = ["NA", "N/A", "NaN", "null", "#N/A", "<NA>", "?"];
    MARKERS.iter().any(|marker| field.eq_ignore_ascii_case(marker.as_bytes()))
}

/// Which of `.` and `,` is the decimal mark. The other may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Decimal {
    Point,
    Comma,
    /// Nothing has shown which, so a comma in a number is an error.
    PresumedPoint,
}

impl Decimal {
    /// A finite number with no padding or grouping: nearly every field.
    #[inline]
    pub fn plain(self, field: &[u8]) -> Option<f64> {
        let value: f64 = if self == Self::Comma {
            let mut buffer = [0; 48];
            let swapped = buffer.get_mut(..field.len())?;
            for (to, &byte) in swapped.iter_mut().zip(field) {
                *to = if byte == b',' || byte == b'.' { b',' + b'.' - byte } else { byte };
            }
            fast_float2::parse(swapped).ok()?
        } else {
            fast_float2::parse(field).ok()?
        };
        value.is_finite().then_some(value)
    }

    /// Also reads a typographic minus, and whole groups of thousands.
    pub fn number(self, field: &[u8]) -> Option<f64> {
        self.plain(field).or_else(|| {
            let text = std::str::from_utf8(field).ok()?.replace('−', "-");
            let (mark, other) = if self == Self::Comma { (',', '.') } else { ('.', ',') };
            let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
            let is_separator = |c: char| {
                " '’\u{a0}\u{202f}\u{2009}".contains(c)
                    || (c == other && self != Self::PresumedPoint)
            };
            let groups: Vec<&str> = whole.split(is_separator).collect();
            let lead = groups[0].trim_start_matches(['-', '+']);
            let is_triple =
                |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
            let is_grouped = (1..=3).contains(&lead.len())
                && !lead.starts_with('0')
                && groups[1..].iter().all(is_triple);
            (groups.len() == 1 || is_grouped)
                .then(|| self.plain((groups.concat() + fraction).as_bytes()))?
        })
    }
}

/// Whether a field was surely meant as a number, even if it cannot be read as one: `12%`, `$5`, `inf`.
pub(super) fn looks_numeric(field: &[u8]) -> bool {
    let text = String::from_utf8_lossy(field);
    let bare =
        text.trim_matches(|c: char| c.is_whitespace() || "%$€£¥()<>=\"'−-+".contains(c)).as_bytes();
    bare.eq_ignore_ascii_case(b"inf")
        || [Decimal::Point, Decimal::Comma].iter().any(|mark| mark.number(bare).is_some())
        || (bare.first().is_some_and(u8::is_ascii_digit)
            && fast_float2::parse::<f64, _>(bare).is_ok())
}
