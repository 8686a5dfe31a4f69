//! A histogram that merges, and is exact for as long as its values are few.

/// The weights of sorted bins. A bin holds the numbers that share their leading bits, and as few bits
/// are dropped as leave at most `most_bins` bins. So the order in which numbers come plays no part.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Histogram {
    most_bins: usize,
    n_dropped_bits: u32,
    /// The least [`rank_key`] that each bin could hold, and its weight.
    bins: Vec<(u64, f64)>,
}

const SIGN: u64 = 1 << 63;

/// An integer that sorts as the number does.
pub fn rank_key(number: f64) -> u64 {
    let bits = (number + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

/// The number that has this [`rank_key`].
pub fn of_rank_key(key: u64) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key & !SIGN })
}

impl Histogram {
    /// The histogram of some keys with their weights, in two bins or more.
    pub fn new(mut bins: Vec<(u64, f64)>, most_bins: usize) -> Self {
        bins.sort_unstable_by_key(|bin| bin.0);
        let mut histogram = Self { most_bins, n_dropped_bits: 0, bins };
        histogram.pool();
        histogram
    }

    /// Adds the numbers of another.
    pub fn add(&mut self, other: Self) {
        self.n_dropped_bits = self.n_dropped_bits.max(other.n_dropped_bits);
        self.bins.extend(other.bins);
        // A stable sort merges the two runs in linear time.
        self.bins.sort_by_key(|bin| bin.0);
        self.pool();
    }

    /// Joins the bins that have become one, dropping more bits if too many are left.
    fn pool(&mut self) {
        // Neighbours stay apart until their highest differing bit is dropped.
        let mut n_gaps = [0; u64::BITS as usize];
        for [left, right] in self.bins.array_windows() {
            (left.0 ^ right.0)
                .checked_ilog2()
                .into_iter()
                .for_each(|bit| n_gaps[bit as usize] += 1);
        }
        while n_gaps[self.n_dropped_bits as usize..].iter().sum::<usize>() >= self.most_bins {
            self.n_dropped_bits += 1;
        }
        let kept_bits = u64::MAX << self.n_dropped_bits;
        self.bins.iter_mut().for_each(|bin| bin.0 &= kept_bits);
        self.bins.dedup_by(|later, earlier| {
            (later.0 == earlier.0).then(|| earlier.1 += later.1).is_some()
        });
    }

    /// The least and the greatest key that each bin could hold, with its weight.
    pub fn bins(&self) -> impl Iterator<Item = ([u64; 2], f64)> {
        let dropped_bits = !(u64::MAX << self.n_dropped_bits);
        self.bins.iter().map(move |&(least, weight)| ([least, least | dropped_bits], weight))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_their_numbers_do() {
        let numbers = [f64::MIN, -1.5, -1e-310, 0.0, 1e-310, 2.0, f64::MAX];
        assert!(numbers.map(rank_key).is_sorted_by(|a, b| a < b));
        assert_eq!(numbers.map(rank_key).map(of_rank_key), numbers);
    }

    #[test]
    fn parts_add_up_to_the_histogram_of_the_whole() {
        let of = |keys: &[u64]| Histogram::new(keys.iter().map(|&key| (key, 1.0)).collect(), 3);
        let mut parts = of(&[9, 0, 1]);
        assert_eq!(parts.bins().next(), Some(([0, 0], 1.0)));
        parts.add(of(&[2, 12, 2]));
        assert_eq!(parts, of(&[0, 1, 2, 2, 9, 12]));
        assert_eq!(Vec::from_iter(parts.bins()), [([0, 3], 4.0), ([8, 11], 1.0), ([12, 15], 1.0)]);
    }
}
