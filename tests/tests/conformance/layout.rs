//! How the same numbers are stored changes nothing.

use ndarray::{Array2, s};
use statlearn::faer::Mat;
use statlearn::faer::sparse::{SparseColMat, SymbolicSparseColMat};
use statlearn::{Axis, Compressed, Data, ErrorKind, Features};

use crate::cases::Case;
use crate::subject::Check;
use crate::{Verdict, agree, for_each_subject, refused};

/// CSC with each column backwards, its zeros stored, and each nonzero split in two.
fn untidy(x: &Mat<f64>) -> SparseColMat<u32, f64> {
    let (mut starts, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
    for column in x.col_iter() {
        for share in [0.25, 0.75] {
            for (row, value) in column
                .iter()
                .enumerate()
                .rev()
                .filter(|(row, value)| **value != 0.0 || row % 2 == 0)
            {
                rows.push(row as u32);
                values.push(share * value);
            }
        }
        starts.push(rows.len() as u32);
    }
    SparseColMat::new(
        SymbolicSparseColMat::new_unsorted_checked(x.nrows(), x.ncols(), starts, None, rows),
        values,
    )
}

fn single(x: &Mat<f64>) -> Mat<f32> {
    Mat::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)] as f32)
}

/// Calls `visit` with the matrix in one of the layouts, by its name.
fn in_layout<R>(x: &Mat<f64>, layout: &str, visit: impl FnOnce(Features<'_>) -> R) -> R {
    let (n, p) = x.shape();
    match layout {
        "row-major" => visit(x.transpose().to_owned().transpose().into()),
        "reversed" => visit(
            x.as_ref().reverse_rows_and_cols().to_owned().as_ref().reverse_rows_and_cols().into(),
        ),
        "strided" => {
            let spaced = Array2::from_shape_fn((2 * n, 3 * p), |(i, j)| {
                if i % 2 + j % 3 == 0 { x[(i / 2, j / 3)] } else { f64::NAN }
            });
            visit(spaced.slice(s![..;2, ..;3]).into())
        }
        "f32" => visit((&single(x)).into()),
        "CSR" => visit((&Compressed::new(x, Axis::Rows).unwrap()).into()),
        "CSC" => visit((&Compressed::new(x, Axis::Columns).unwrap()).into()),
        "untidy CSC" => visit((&untidy(x)).into()),
        _ => visit(untidy(&x.transpose().to_owned()).as_ref().transpose().into()),
    }
}

fn check_layouts(layouts: &[&str], are_sparse: bool) {
    for_each_subject(Check::Always, |subject| {
        let case = Case::small(subject.target);
        let expected = case.figures(subject)?;
        layouts.iter().try_for_each(|&layout| -> Verdict {
            let outcome = in_layout(&case.x, layout, |x| subject.fit(case.data().with_x(x)));
            if are_sparse && !subject.takes_sparse {
                return refused(layout, outcome, ErrorKind::Unsupported, "sparse");
            }
            let outcome = outcome.map_err(|error| error.within(layout))?;
            let tolerance = subject.tolerance.max(if layout == "f32" { 1e-6 } else { 0.0 });
            agree(
                layout,
                &in_layout(&case.probe, layout, |probe| outcome.figures(probe))?,
                &expected,
                tolerance,
            )
        })
    });
}

#[test]
fn dense_layouts_agree() {
    check_layouts(&["row-major", "reversed", "strided", "f32"], false);
}

#[test]
fn sparse_layouts_agree_or_are_refused() {
    check_layouts(&["CSR", "CSC", "untidy CSC", "untidy CSR"], true);
}

#[test]
fn single_precision_tracks_double_on_a_million_rows() {
    // Copies of a few rows have a known answer: that of the few, weighted, in double precision.
    const COPIES: usize = 11_112;
    let repeated = |target| {
        let case = Case::new(target, 90, 3);
        let x: Vec<[f32; 3]> = (0..90).map(|i| [0, 1, 2].map(|j| case.x[(i, j)] as f32)).collect();
        (x.repeat(COPIES), case.y.repeat(COPIES), case)
    };
    for_each_subject(Check::MillionRows, |subject| {
        let (x, y, case) = repeated(subject.target);
        let expected = case.figures_of(subject, case.data().weights(&[COPIES as f64; 90]))?;
        agree(
            "f32",
            &case.figures_of(subject, Data::new(&x, &y))?,
            &expected,
            subject.tolerance.max(1e-6),
        )
    });
}
