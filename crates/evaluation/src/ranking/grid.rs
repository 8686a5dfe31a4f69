//! A cheap increasing map from scores to cells that hold about equally many.

/// An integer in the same order as the float, with the two zeros equal.
#[inline(always)]
pub(super) fn ordered_bits(score: f64) -> u64 {
    let bits = (score + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// The distribution function of a sample, drawn as straight lines over equal steps of the scores'
/// bits. A poor sample costs time, but the map always increases.
pub(super) struct Grid {
    lowest: u64,
    highest: u64,
    /// Moves the whole range to the top of 64 bits.
    magnify: u32,
    step_bits: u32,
    /// The first cell of each step, and its number of cells.
    steps: Vec<(u32, u32)>,
    n_cells: usize,
}

impl Grid {
    /// The sample must not be empty.
    pub fn new(sample: &[f64], n_cells: usize) -> Self {
        let keys = sample.iter().map(|&score| ordered_bits(score));
        let (lowest, highest) = (keys.clone().min().unwrap_or(0), keys.max().unwrap_or(0));
        let step_bits = sample.len().ilog2().clamp(1, 16);
        let magnify = ((highest - lowest) | 1).leading_zeros();
        let steps = vec![(0, 0); 1 << step_bits];
        let mut grid = Self { lowest, highest, magnify, step_bits, steps, n_cells };
        for &score in sample {
            let step = grid.locate(score).0;
            grid.steps[step].1 += 1;
        }
        // Steps are merged until a typical one has enough of the sample to estimate its density.
        let crowding =
            |steps: &[(u32, u32)]| steps.iter().map(|step| u64::from(step.1).pow(2)).sum::<u64>();
        while grid.step_bits > 1 && crowding(&grid.steps) < 64 * sample.len() as u64 {
            grid.steps = grid.steps.chunks(2).map(|pair| (0, pair[0].1 + pair[1].1)).collect();
            grid.step_bits -= 1;
        }
        let cells_before = |count: u64| (count * (n_cells as u64 - 1) / sample.len() as u64) as u32;
        let (mut seen, mut first) = (0, 0);
        for step in &mut grid.steps {
            let next = if step.1 == 0 { first } else { cells_before(seen + u64::from(step.1)) };
            seen += u64::from(step.1);
            (*step, first) = ((first, next - first), next);
        }
        grid
    }

    pub fn n_cells(&self) -> usize {
        self.n_cells
    }

    #[inline(always)]
    pub fn cell(&self, score: f64) -> u32 {
        let (step, fraction) = self.locate(score);
        let (first, length) = self.steps[step.min(self.steps.len() - 1)];
        first + ((u64::from(fraction) * u64::from(length)) >> 32) as u32
    }

    /// The step of a score, and how far along it the score lies, in units of 2⁻³².
    #[inline(always)]
    fn locate(&self, score: f64) -> (usize, u32) {
        let key = ordered_bits(score).max(self.lowest).min(self.highest);
        let position = (key - self.lowest) << self.magnify;
        ((position >> (64 - self.step_bits)) as usize, (position >> (32 - self.step_bits)) as u32)
    }
}
