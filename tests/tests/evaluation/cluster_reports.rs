//! What the clusters are, and whether they last.

use statlearn_clustering::{Dbscan, KMeans};
use statlearn_evaluation::faer::Mat;
use statlearn_evaluation::*;
use statlearn_tests::{assert_close, normal_mat};

#[test]
fn a_comparison_prints_the_labels_that_it_was_given() -> Result<()> {
    let both = compare_clusterings(&["oak", "ash", "oak"], &[30, 10, 10])?;
    assert_eq!(
        both.to_string(),
        "first \\ second  10  30\nash              1   0\noak              1   1"
    );
    Ok(())
}

#[test]
fn a_description_names_the_columns_that_differ_most() -> Result<()> {
    let names = Names::new(["same", "age", "dose"]);
    let rows =
        [[5.0, 20.0, 0.0], [5.0, 20.0, 4.0], [5.0, 60.0, 3.0], [5.0, 60.0, 7.0], [9.0, 1e9, 0.0]];
    let clusters = Assignments::new([Some(0), Some(0), Some(1), Some(1), None], 3)?;
    // The deviations are 20 and 2.5.
    let expected = "\
cluster  size  column  mean  elsewhere  difference
0           2  age       20         60    -2.00 sd
               dose       2          5    -1.20 sd
1           2  age       60         20    +2.00 sd
               dose       5          2    +1.20 sd
2           0
none        1
";
    assert_eq!(
        describe_clusters(Features::from(&rows).names(&names), &clusters)?.to_string(),
        expected
    );
    Ok(())
}

#[test]
fn stability_is_the_mean_of_the_best_jaccard_indices() -> Result<()> {
    // Thirds of whichever rows it is given, of which the last is noise.
    let thirds = |rows: &[usize]| {
        Assignments::new(
            (0..rows.len()).map(|place| Some(3 * place / rows.len()).filter(|&it| it < 2)),
            2,
        )
    };
    let mut samples = Vec::new();
    let stability = ClusterStability::new().samples(20).of(30, |rows| {
        samples.push(rows.to_vec());
        thirds(rows)
    })?;
    for cluster in 0..2 {
        let best = |rows: &Vec<usize>| {
            let found = thirds(rows).unwrap();
            let jaccard = |other: usize| {
                let is_in =
                    |place: usize| [rows[place] / 10 == cluster, found.get(place) == Some(other)];
                let count = |test: fn([bool; 2]) -> bool| {
                    (0..rows.len()).map(is_in).filter(|&it| test(it)).count()
                };
                count(|[a, b]| a && b) as f64 / count(|[a, b]| a || b) as f64
            };
            jaccard(0).max(jaccard(1))
        };
        assert_close(
            stability.jaccard()[cluster].unwrap(),
            samples[1..].iter().map(best).sum::<f64>() / 20.0,
            1e-14,
        );
    }
    Ok(())
}

#[test]
fn real_clusters_last_and_cuts_through_noise_do_not() -> Result<()> {
    let noise = normal_mat(1, 150, 6);
    let apart = Mat::from_fn(150, 6, |i, j| noise[(i, j)] + 20.0 * f64::from(i % 3 == j));
    let stability = ClusterStability::new().samples(20);
    let of_real = stability.fit(Data::unlabeled(&apart), &Dbscan::new(6.0))?;
    assert_eq!((of_real.jaccard(), of_real.dissolved()), (vec![Some(1.0); 3], vec![Some(0.0); 3]));
    let of_noise = stability.fit(Data::unlabeled(&noise), &KMeans::new(5))?;
    assert!(of_noise.jaccard().iter().all(|index| index.unwrap() < 0.7), "{of_noise}");
    Ok(())
}
