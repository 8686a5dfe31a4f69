//! Finds delimiters and line ends 64 bytes at a time, since most fields are too short to repay a
//! search of their own (Langdale and Lemire, 2019).

const WINDOW: usize = 64;

/// The positions of the line feeds and of two other bytes.
pub struct Boundaries<'a> {
    bytes: &'a [u8],
    delimiters: [u8; 2],
    /// Where the window starts after the one that `mask` describes.
    next_window: usize,
    /// A bit for each boundary in the window that is still to come.
    mask: u64,
}

impl<'a> Boundaries<'a> {
    pub fn new(bytes: &'a [u8], delimiters: [u8; 2]) -> Self {
        Self { bytes, delimiters, next_window: 0, mask: 0 }
    }
}

impl Iterator for Boundaries<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.mask == 0 {
            let rest = self.bytes.get(self.next_window..)?;
            self.mask = match rest.first_chunk() {
                Some(window) => mask(window, self.delimiters),
                None => mask(&padded(rest), self.delimiters),
            };
            self.next_window += WINDOW;
        }
        let offset = self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        Some(self.next_window - WINDOW + offset)
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; WINDOW] {
    std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))
}

/// Written so that the compiler compares whole vectors.
#[inline(never)]
fn mask(window: &[u8; WINDOW], [first, second]: [u8; 2]) -> u64 {
    /// Multiplying by this moves the lowest bit of each byte into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0_u8; WINDOW];
    for (flag, &byte) in flags.iter_mut().zip(window) {
        *flag = u8::from((byte == first) | (byte == second) | (byte == b'\n'));
    }
    let mut mask = 0;
    for (index, &eight) in flags.as_chunks().0.iter().enumerate() {
        mask |= (u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56) << (8 * index);
    }
    mask
}
