//! A read: a window of bits at a known place.

/// Bits, 64 to a word, the first in the lowest place. One spare word of zeros ends them.
pub(super) fn pack(bits: &[bool]) -> Box<[u64]> {
    let word = |run: &[bool]| run.iter().rev().fold(0, |word, &bit| word << 1 | u64::from(bit));
    bits.chunks(64).map(word).chain([0]).collect()
}

/// Up to 64 packed bits, from the place `first` on.
#[inline(always)]
fn window(words: &[u64], first: usize, width: usize) -> u64 {
    let pair = u128::from(words[first / 64]) | u128::from(words[first / 64 + 1]) << 64;
    (pair >> (first % 64)) as u64 & (u64::MAX >> (64 - width))
}

/// A noisy copy of consecutive sites of a [`Profile`](super::Profile), such as the methylation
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
        (0..self.width).map(|offset| self.words[offset / 64] >> (offset % 64) & 1 == 1)
    }

    /// Its consecutive pieces of at most `most` bits, as (first site, width, bits).
    #[inline(always)]
    pub(super) fn pieces(&self, most: usize) -> impl Iterator<Item = (usize, usize, u64)> + '_ {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let width = most.min(self.width - offset);
            let piece = (width > 0)
                .then(|| (self.start + offset, width, window(&self.words, offset, width)));
            offset += width;
            piece
        })
    }

    /// The number of its bits that differ from a packed profile, which must reach as far.
    #[inline(always)]
    pub(super) fn mismatches(&self, profile: &[u64]) -> u32 {
        self.pieces(64)
            .map(|(first, width, bits)| (bits ^ window(profile, first, width)).count_ones())
            .sum()
    }
}
