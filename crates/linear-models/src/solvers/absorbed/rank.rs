//! The rank of the indicators D, by sparse Gaussian elimination in exact arithmetic.
//!
//! Each group takes one degree of freedom, and each further row of it gives an equation in the other
//! levels: its indicators less those of the group's first row. For two factors, the elimination is
//! the union-find that counts connected components (Abowd, Creecy and Kramarz, 2002).

use crate::fast::absorbed::groups::Groups;

/// The prime 2³¹ − 1. A rank modulo it is too low only if it divides every largest minor.
const PRIME: u64 = (1 << 31) - 1;

/// The terms that the elimination may handle for each row, and besides: about the time of a fit.
const TERMS_PER_ROW: usize = 16;
const SPARE_TERMS: usize = 1 << 21;

/// (level, coefficient) pairs, in the order of the levels.
type Combination = Vec<(u32, u64)>;

pub(crate) struct Rank {
    pub value: usize,
    /// If not, the elimination filled in too far, and the value counts only one dependence for each
    /// further factor.
    pub is_exact: bool,
}

/// The rank of the rows that have some weight.
pub(crate) fn rank(groups: &Groups<'_>, weights: Option<&[f64]>) -> Rank {
    let totals = groups.levels.totals(|row| weights.map_or(1.0, |weights| weights[row]));
    let count = |totals: &[f64]| totals.iter().filter(|&&total| total > 0.0).count();
    let (of_others, of_groups) = totals.split_at(groups.n_others());
    let n_factors = groups.levels.factors.len();
    let most = count(of_others).saturating_sub(n_factors - 1);
    let most_terms = TERMS_PER_ROW * groups.levels.n_rows() + SPARE_TERMS;

    let weights = weights.map(|weights| groups.sorted(weights));
    let mut system = System::new(groups.n_others());
    let mut is_exact = true;
    'groups: for group in 0..groups.len() {
        let counts = |&row: &usize| weights.as_ref().is_none_or(|weights| weights[row] > 0.0);
        let mut rows = groups.rows(group).filter(counts).map(|row| groups.others(row..row + 1));
        let Some(first) = rows.next() else { continue };
        for row in rows.filter(|&row| row != first) {
            is_exact = n_factors == 2 || system.n_terms <= most_terms;
            if system.rank == most || !is_exact {
                break 'groups;
            }
            system
                .add(row.iter().zip(first).flat_map(|(&a, &b)| [(a, 1), (b, PRIME - 1)]).collect());
        }
    }
    Rank { value: count(of_groups) + if is_exact { system.rank } else { most }, is_exact }
}

/// Equations, each solved for its last level.
struct System {
    /// Each eliminated level in terms of earlier ones.
    solved: Vec<Option<Combination>>,
    /// The rank at which each solution last held only free levels.
    reduced_at: Vec<usize>,
    rank: usize,
    n_terms: usize,
}

impl System {
    fn new(n_levels: usize) -> Self {
        Self { solved: vec![None; n_levels], reduced_at: vec![0; n_levels], rank: 0, n_terms: 0 }
    }

    /// Adds the equation that a combination is 0.
    fn add(&mut self, equation: Combination) {
        self.reduce(equation.iter().map(|term| term.0 as usize).collect());
        let mut equation = self.substitute(&equation);
        if let Some((level, coefficient)) = equation.pop() {
            let factor = PRIME - inverse(coefficient);
            equation.iter_mut().for_each(|term| term.1 = term.1 * factor % PRIME);
            self.rank += 1;
            self.solved[level as usize] = Some(equation);
            self.reduced_at[level as usize] = self.rank;
        }
    }

    /// Rewrites these levels' solutions in terms of free levels.
    fn reduce(&mut self, mut stack: Vec<usize>) {
        while let Some(&level) = stack.last() {
            let stale = |level: usize| {
                self.solved[level].as_ref().filter(|_| self.reduced_at[level] < self.rank)
            };
            let Some(solution) = stale(level) else {
                stack.pop();
                continue;
            };
            let depth = stack.len();
            stack.extend(
                solution.iter().map(|term| term.0 as usize).filter(|&other| stale(other).is_some()),
            );
            if stack.len() == depth {
                let solution = self.solved[level].take().unwrap_or_default();
                self.solved[level] = Some(self.substitute(&solution));
                self.reduced_at[level] = self.rank;
            }
        }
    }

    /// Replaces each eliminated level with its solution, and gathers like terms.
    fn substitute(&mut self, combination: &Combination) -> Combination {
        let mut terms = Vec::new();
        for &(level, factor) in combination {
            match &self.solved[level as usize] {
                Some(solution) => {
                    terms.extend(solution.iter().map(|&(other, c)| (other, c * factor % PRIME)))
                }
                None => terms.push((level, factor)),
            }
        }
        self.n_terms += terms.len();
        terms.sort_by_key(|term| term.0);
        terms.dedup_by(|later, earlier| {
            let is_alike = later.0 == earlier.0;
            if is_alike {
                earlier.1 = (earlier.1 + later.1) % PRIME;
            }
            is_alike
        });
        terms.retain(|term| term.1 != 0);
        terms
    }
}

/// The reciprocal modulo the prime, by Fermat's little theorem.
fn inverse(value: u64) -> u64 {
    let step = |power: u64, bit: u32| {
        let square = power * power % PRIME;
        if (PRIME - 2) >> bit & 1 == 1 { square * value % PRIME } else { square }
    };
    (0..=PRIME.ilog2()).rev().fold(1, step)
}
