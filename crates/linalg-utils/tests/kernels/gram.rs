use statlearn_compute::gram;

use crate::{assert_close, at_every_level, uniform};

#[test]
fn gram_matches_plain_sums() {
    at_every_level(|| {
        for (n, p) in [
            (0, 2),
            (1, 1),
            (700, 5),
            (300, 16),
            (131, 29),
            (2100, 51),
            (9, 650),
            (3, 1030),
            (300, 263),
        ] {
            let a = uniform(9, n * p);
            let result = gram(n, p, &|rows, tile, stride| {
                for (row, line) in rows.zip(tile.chunks_mut(stride)) {
                    line[..p].copy_from_slice(&a[row * p..][..p]);
                }
                Ok(())
            })
            .unwrap();
            for (i, j) in (0..p).flat_map(|i| (0..p).map(move |j| (i, j))) {
                let expected: f64 = a.chunks(p).map(|row| row[i] * row[j]).sum();
                assert_close(result[(i, j)], expected, 1e-14 * n as f64);
            }
        }
    });
}
