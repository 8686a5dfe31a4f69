//! The levels of all the factors under one numbering.

use std::ops::Range;

use statlearn_compute::parallel;
use statlearn_core::{Error, ErrorKind, Factors, Result};

/// Codes may leave gaps, as a fold's do. But beyond this many levels for each row, and this many more,
/// they are identifiers and not codes.
const MOST_LEVELS_PER_ROW: usize = 8;
const SPARE_LEVELS: usize = 1 << 22;
/// What adding one row into a level's total costs, in multiply-adds.
const ROW_WORK: usize = 8;

#[derive(Clone)]
pub(crate) struct Factor<'a> {
    /// Its place among the user's factors.
    pub place: usize,
    pub codes: &'a [u32],
    /// The numbers of its levels.
    pub levels: Range<usize>,
}

/// The factors, from the fewest levels to the most.
#[derive(Clone)]
pub(crate) struct Levels<'a> {
    pub factors: Vec<Factor<'a>>,
}

impl<'a> Levels<'a> {
    pub(crate) fn new(factors: &'a Factors) -> Result<Self> {
        statlearn_core::check::at_least(
            "the number of absorbed factors",
            factors.codes().len(),
            1,
        )?;
        let mut sized = Vec::new();
        for (place, codes) in factors.codes().iter().enumerate() {
            let largest = codes.iter().copied().fold(0, u32::max) as usize;
            let most = (MOST_LEVELS_PER_ROW * codes.len() + SPARE_LEVELS)
                .min(u32::MAX as usize / factors.codes().len());
            if largest.max(codes.len()) >= most {
                let message = format!(
                    "the factor {:?} has the code {largest} among {} rows; number its levels from 0, \
                     as EncodedLabels does",
                    factors.names()[place],
                    codes.len()
                );
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
            sized.push(Factor { place, codes, levels: 0..largest + 1 });
        }
        sized.sort_by_key(|factor| factor.levels.len());
        Ok(Self::numbered(sized))
    }

    /// Numbers the factors' levels one after another.
    pub(crate) fn numbered(mut factors: Vec<Factor<'a>>) -> Self {
        let mut end = 0;
        for factor in &mut factors {
            factor.levels = end..end + factor.levels.len();
            end = factor.levels.end;
        }
        Self { factors }
    }

    pub(crate) fn largest(&self) -> &Factor<'a> {
        &self.factors[self.factors.len() - 1]
    }

    pub(crate) fn n_levels(&self) -> usize {
        self.largest().levels.end
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.largest().codes.len()
    }

    /// A row's level in each factor.
    #[inline(always)]
    pub(crate) fn of_row(&self, row: usize) -> impl Iterator<Item = usize> {
        self.factors.iter().map(move |factor| factor.levels.start + factor.codes[row] as usize)
    }

    /// Dᵀv: each level's sum of the rows' values.
    pub(crate) fn totals(&self, value: impl Fn(usize) -> f64 + Sync) -> Vec<f64> {
        let of_factor = |factor: &Factor<'_>| {
            let mut totals = vec![0.0; factor.levels.len()];
            for (row, &code) in factor.codes.iter().enumerate() {
                totals[code as usize] += value(row);
            }
            totals
        };
        parallel::map_sized(&self.factors, ROW_WORK * self.n_rows(), of_factor).concat()
    }

    /// Adds some rows of D·effects to `eta`.
    pub(crate) fn add_effects(&self, effects: &[f64], rows: Range<usize>, eta: &mut [f64]) {
        for factor in &self.factors {
            let effects = &effects[factor.levels.clone()];
            for (eta, &code) in eta.iter_mut().zip(&factor.codes[rows.clone()]) {
                *eta += effects[code as usize];
            }
        }
    }
}
