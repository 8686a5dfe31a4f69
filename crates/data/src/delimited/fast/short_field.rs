//! Fields of up to eight bytes, each handled as one integer.

use crate::column::Factor;
use crate::delimited::records::Field;

const WORD_BYTES: usize = 8;
const EACH_BYTE: u64 = u64::MAX / 0xff;

/// A field's bytes from the lowest on, and zeros after them, which no text holds.
#[inline(always)]
fn word(field: &Field) -> Option<u64> {
    let length = field.len();
    let bytes = field.onwards().first_chunk().filter(|_| (1..=WORD_BYTES).contains(&length))?;
    Some(u64::from_le_bytes(*bytes) & (u64::MAX >> (8 * (WORD_BYTES - length))))
}

/// An integer without a leading zero. No branch depends on its length or its sign, which a
/// processor cannot predict.
#[inline(always)]
pub fn short_integer(field: &Field) -> Option<f64> {
    let word = word(field)?;
    let n_signs = usize::from(word as u8 == b'-');
    let n_digits = field.len() - n_signs;
    let unsigned = word >> (8 * n_signs);
    // With the last digit in the top byte, the empty bytes count as leading zeros.
    let digits =
        (unsigned ^ (EACH_BYTE * u64::from(b'0'))).wrapping_shl(8 * (WORD_BYTES - n_digits) as u32);
    let are_digits = (digits | digits.wrapping_add(EACH_BYTE * 6)) & (EACH_BYTE * 0xf0) == 0;
    let has_leading_zero = (unsigned as u8 == b'0') & (field.len() > 1);
    if !are_digits | has_leading_zero {
        return None;
    }
    // Neighbouring digits join into pairs, fours and then eight.
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let size = (fours * 10_000 + (fours >> 32)) as i32;
    Some(f64::from(size * (1 - 2 * n_signs as i32)))
}

/// The fields as a factor. Most repeat the one above, or a short one that was seen lately, and then
/// need no search of the dictionary.
pub fn factor_of<'t>(fields: impl ExactSizeIterator<Item = Field<'t>>) -> Factor {
    const MOST_SLOTS: usize = 1024;
    /// 2⁶⁴ over the golden ratio, for Fibonacci hashing.
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    let n_slots = fields.len().next_power_of_two().clamp(2, MOST_SLOTS);
    let shift = u64::BITS - n_slots.ilog2();
    let mut recent = vec![(0_u64, 0_u32); n_slots];
    let mut above = None;
    let mut factor = Factor::default();
    let code = |field: Field<'t>| match (word(&field), above) {
        (Some(word), _) => {
            let slot = &mut recent[(word.wrapping_mul(MULTIPLIER) >> shift) as usize];
            if slot.0 != word {
                *slot = (word, factor.code(Some(field.text())));
            }
            slot.1
        }
        (None, Some((text, code))) if text == field.text() => code,
        (None, _) => above.insert((field.text(), factor.code(Some(field.text())))).1,
    };
    let codes = fields.map(code).collect();
    factor.codes = codes;
    factor
}
