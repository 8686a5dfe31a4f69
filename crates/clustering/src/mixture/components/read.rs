//! A read: a window of bits at a known place.

const WORD_BITS: usize = u64::BITS as usize;

/// Bits in words, the first in the lowest place. One spare word of zeros ends them.
pub(super) fn pack(bits: &[bool]) -> Box<[u64]> {
    let word = |run: &[bool]| run.iter().rev().fold(0, |word, &bit| (word << 1) | u64::from(bit));
    bits.chunks(WORD_BITS).map(word).chain([0]).collect()
}

/// Up to a word of packed bits, from the place `first` on.
#[inline(always)]
fn window(words: &[u64], first: usize, width: usize) -> u64 {
    let index = first / WORD_BITS;
    let two_words = u128::from(words[index]) | (u128::from(words[index + 1]) << WORD_BITS);
    let mask = u64::MAX >> (WORD_BITS - width);
    (two_words >> (first % WORD_BITS)) as u64 & mask
}

/// Consecutive bits of a read, no more than a word holds.
pub(super) struct Piece {
    pub first_site: usize,
    pub width: usize,
    pub bits: u64,
}

/// A noisy copy of consecutive sites of a [`Profile`](crate::Profile), such as the methylation
/// states along one sequenced fragment.
///
/// ```
/// use statlearn_clustering::Read;
///
/// let read = Read::new(7, &[true, false]);
/// assert_eq!(read.sites(), 7..9);
/// assert!(read.bits().eq([true, false]));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Read {
    start: usize,
    width: usize,
    words: Box<[u64]>,
}

impl Read {
    /// A read of any width whose first bit is from the site `start`, counted from 0.
    pub fn new(start: usize, bits: &[bool]) -> Self {
        Self { start, width: bits.len(), words: pack(bits) }
    }

    /// The sites that it covers.
    #[inline]
    pub fn sites(&self) -> std::ops::Range<usize> {
        self.start..self.start.saturating_add(self.width)
    }

    /// Its bits in order.
    #[inline]
    pub fn bits(&self) -> impl ExactSizeIterator<Item = bool> + '_ {
        let word = |offset: usize| self.words[offset / WORD_BITS];
        (0..self.width).map(move |offset| (word(offset) >> (offset % WORD_BITS)) & 1 == 1)
    }

    /// Its consecutive pieces of at most `most` bits.
    #[inline(always)]
    pub(super) fn pieces(&self, most: usize) -> impl Iterator<Item = Piece> + '_ {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let width = most.min(self.width - offset);
            if width == 0 {
                return None;
            }
            let bits = window(&self.words, offset, width);
            let piece = Piece { first_site: self.start + offset, width, bits };
            offset += width;
            Some(piece)
        })
    }

    /// The number of its bits that differ from a packed profile, which must reach as far.
    #[inline(always)]
    pub(super) fn mismatches(&self, profile: &[u64]) -> u32 {
        let differences =
            |piece: Piece| piece.bits ^ window(profile, piece.first_site, piece.width);
        self.pieces(WORD_BITS).map(differences).map(u64::count_ones).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mismatches_are_counted_across_the_ends_of_words() {
        let profile: Vec<bool> = (0..300).map(|site| site % 3 == 0).collect();
        for (start, width) in [(0, 0), (0, 64), (63, 2), (70, 129), (236, 64)] {
            let bits: Vec<bool> = (0..width).map(|offset| offset % 5 < 2).collect();
            let expected = bits.iter().zip(&profile[start..]).filter(|(a, b)| a != b).count();
            assert_eq!(Read::new(start, &bits).mismatches(&pack(&profile)) as usize, expected);
        }
    }
}
