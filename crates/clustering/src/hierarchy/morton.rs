//! Orders points along a Z-shaped curve, so that points near in the order are near in space.

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::parallel;

const KEY_BITS: u32 = 32;
const MOST_BITS_PER_FEATURE: u32 = 12;
const BLOCK: usize = 1 << 15;

/// Each entry has a point in its low half. Puts that point's place on the curve in the high half,
/// and sorts them. Each bit of a place halves the widest side of the cell that the earlier bits name.
pub(super) fn sort(points: &MetricPoints, entries: &mut [u64]) {
    let p = points.n_features();
    let (mut lows, mut highs) = (vec![f64::INFINITY; p], vec![f64::NEG_INFINITY; p]);
    for &entry in &*entries {
        widen((&mut lows, &mut highs), points.row(entry as u32 as usize));
    }
    let mut sides: Vec<f64> = highs.iter().zip(&lows).map(|(high, low)| high - low).collect();
    // For each feature, the bits of the key that each of its slices sets.
    let mut tables = vec![vec![0_u32]; p];
    for bit in (0..KEY_BITS).rev() {
        let widest = (0..p).max_by(|&a, &b| sides[a].total_cmp(&sides[b])).unwrap_or(0);
        let slices = tables[widest].len();
        if slices >= entries.len().min(1 << MOST_BITS_PER_FEATURE) || !sides[widest].is_normal() {
            break;
        }
        sides[widest] /= 2.0;
        tables[widest] = tables[widest].iter().flat_map(|&bits| [bits, bits | 1 << bit]).collect();
    }
    let per_slice: Vec<f64> = sides.iter().map(|side| 1.0 / side).collect();
    parallel::for_each_chunk(entries, BLOCK, |_, entries| {
        for entry in entries {
            let (point, mut key) = (*entry as u32, 0);
            for (j, (value, table)) in points.row(point as usize).iter().zip(&tables).enumerate() {
                key |= table
                    [(((value - lows[j]) * per_slice[j]) as u32 as usize).min(table.len() - 1)];
            }
            *entry = u64::from(key) << KEY_BITS | u64::from(point);
        }
    });
    sort_by_key(entries, |&entry| entry);
}

/// Grows a box to hold a point.
#[inline(always)]
pub(super) fn widen((lows, highs): (&mut [f64], &mut [f64]), point: &[f64]) {
    for ((low, high), &value) in lows.iter_mut().zip(highs).zip(point) {
        *low = if value < *low { value } else { *low };
        *high = if value > *high { value } else { *high };
    }
}

/// A parallel sort, whose order of equal keys does not depend on the threads.
pub(super) fn sort_by_key<T: Send>(items: &mut [T], key: impl Fn(&T) -> u64 + Copy + Sync + Send) {
    if items.len() <= 4 * BLOCK {
        return items.sort_unstable_by_key(key);
    }
    let (lower, _, upper) = items.select_nth_unstable_by_key(items.len() / 2, key);
    parallel::join(|| sort_by_key(lower, key), || sort_by_key(upper, key));
}
