use statlearn_compute::Frame;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Axis, Compressed, Features};

use crate::{at_every_level, uniform};

#[test]
fn every_layout_packs_to_the_same_tile() {
    at_every_level(|| {
        for (n, p) in [(2, 1), (9, 3), (21, 8), (40, 19)] {
            let values = uniform(4, n * p);
            let x = MatRef::from_row_major_slice(&values, n, p);
            let by_columns = x.to_owned();
            let flipped = Mat::from_fn(n, p, |i, j| x[(n - 1 - i, j)]);
            let [csr, csc] = [Axis::Rows, Axis::Columns].map(|by| Compressed::new(x, by).unwrap());
            let layouts: [Features<'_>; 5] = [
                x.into(),
                (&by_columns).into(),
                flipped.as_ref().reverse_rows().into(),
                (&csr).into(),
                (&csc).into(),
            ];
            let frame = Frame { shift: uniform(5, p), scale: uniform(6, p) };
            for layout in layouts {
                let (mut rows, mut columns) = (vec![0.0_f64; n * (p + 1)], vec![0.0_f32; p * n]);
                frame.pack_rows(layout, 1..n, &mut rows, p + 1);
                frame.pack_columns(layout, 1..n, &mut columns, n);
                for (i, j) in (1..n).flat_map(|i| (0..p).map(move |j| (i, j))) {
                    let expected = (x[(i, j)] - frame.shift[j]) * frame.scale[j];
                    assert_eq!(rows[(i - 1) * (p + 1) + j], expected);
                    assert_eq!(columns[j * n + i - 1], expected as f32);
                }
            }
        }
    });
}

#[test]
fn single_precision_packs_exactly_and_leaves_the_gaps() {
    at_every_level(|| {
        for (n, p) in [(3, 5), (8, 8), (27, 13)] {
            let values: Vec<f32> = (0..n * p).map(|at| at as f32).collect();
            let x = MatRef::from_row_major_slice(&values, n, p);
            for layout in [x, x.to_owned().as_ref()] {
                let mut tile = vec![-1.0_f64; n * (p + 1)];
                Frame::identity(p).pack_rows(layout.into(), 0..n, &mut tile, p + 1);
                for (line, row) in tile.chunks(p + 1).zip(values.chunks(p)) {
                    assert!(
                        line.iter()
                            .copied()
                            .eq(row.iter().map(|&value| f64::from(value)).chain([-1.0]))
                    );
                }
            }
        }
    });
}
