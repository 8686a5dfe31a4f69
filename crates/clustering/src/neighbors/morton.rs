//! Orders points along a Z-shaped curve, so that points near in the order are near in space.

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::parallel;

/// An entry has a point's key in its high half, and its number in the low half.
pub(super) const KEY_BITS: u32 = 32;
/// A feature is cut into no more slices than this, so that its table stays in the cache.
const MOST_SLICES: usize = 1 << 12;
/// The entries that one task gives their keys, and the most that one task sorts.
const TASK_ENTRIES: usize = 1 << 15;
const MOST_SORTED_ALONE: usize = 1 << 17;

/// Gives each entry its point's place on the curve for a key, and sorts them. Each bit of a key halves
/// the widest side of the cell that the earlier bits name.
pub(super) fn sort(points: &MetricPoints, entries: &mut [u64]) {
    let p = points.n_features();
    let mut corners = [vec![f64::INFINITY; p], vec![f64::NEG_INFINITY; p]].concat();
    for &entry in &*entries {
        widen(&mut corners, points.row(entry as u32 as usize));
    }
    let (lows, highs) = corners.split_at(p);
    let mut sides: Vec<f64> = highs.iter().zip(lows).map(|(high, low)| high - low).collect();
    // For each feature, the bits of the key that each of its slices sets.
    let mut tables = vec![vec![0_u32]; p];
    for bit in (0..KEY_BITS).rev() {
        let widest = (0..p).max_by(|&a, &b| sides[a].total_cmp(&sides[b])).unwrap_or(0);
        if tables[widest].len() >= entries.len().min(MOST_SLICES) || !sides[widest].is_normal() {
            break;
        }
        sides[widest] /= 2.0;
        tables[widest] =
            tables[widest].iter().flat_map(|&bits| [bits, bits | (1 << bit)]).collect();
    }
    let slices_per_unit: Vec<f64> = sides.iter().map(|side| 1.0 / side).collect();
    parallel::for_each_chunk(entries, TASK_ENTRIES, |_, entries| {
        for entry in entries {
            let point = *entry as u32;
            let mut key = 0;
            for (j, (value, table)) in points.row(point as usize).iter().zip(&tables).enumerate() {
                let slice = ((value - lows[j]) * slices_per_unit[j]) as u32 as usize;
                key |= table[slice.min(table.len() - 1)];
            }
            *entry = (u64::from(key) << KEY_BITS) | u64::from(point);
        }
    });
    sort_by_key(entries, |&entry| entry);
}

/// Grows a box, given by its lower and then its upper corner, to hold a point.
#[inline(always)]
pub(super) fn widen(corners: &mut [f64], point: &[f64]) {
    let (lows, highs) = corners.split_at_mut(point.len());
    for ((low, high), &value) in lows.iter_mut().zip(highs).zip(point) {
        *low = if value < *low { value } else { *low };
        *high = if value > *high { value } else { *high };
    }
}

/// A parallel sort, whose order of equal keys does not depend on the threads.
pub(crate) fn sort_by_key<T: Send>(items: &mut [T], key: impl Fn(&T) -> u64 + Copy + Sync + Send) {
    if items.len() <= MOST_SORTED_ALONE {
        return items.sort_unstable_by_key(key);
    }
    let (lower, _, upper) = items.select_nth_unstable_by_key(items.len() / 2, key);
    parallel::join(|| sort_by_key(lower, key), || sort_by_key(upper, key));
}

#[cfg(test)]
mod tests {
    use statlearn_core::Metric;

    use super::*;

    #[test]
    fn each_quadrant_of_a_grid_comes_in_one_piece() {
        let grid: Vec<[f64; 2]> = (0..16).map(|i| [i % 4, i / 4].map(f64::from)).collect();
        let mut entries: Vec<u64> = (0..16).collect();
        sort(&MetricPoints::new((&grid).into(), Metric::Euclidean).unwrap(), &mut entries);
        let quadrant = |&entry: &u64| grid[entry as u32 as usize].map(|value| value < 2.0);
        assert_eq!(entries.chunk_by(|a, b| quadrant(a) == quadrant(b)).count(), 4);
    }

    #[test]
    fn a_list_that_is_split_between_tasks_is_sorted() {
        // An odd factor permutes the remainders by a power of two.
        let n = 4 * MOST_SORTED_ALONE as u64;
        let mut items: Vec<u64> = (0..n).map(|i| i * 12_345 % n).collect();
        sort_by_key(&mut items, |&item| item);
        assert!(items.into_iter().eq(0..n));
    }
}
