//! Benchmarks of statlearn-data.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use statlearn_data::{Encoder, LibsvmReader, TableReader, samples, write_libsvm};

fn files(criterion: &mut Criterion) {
    let cancer = samples::breast_cancer();
    let (header, rows) = cancer.csv.split_once('\n').unwrap();
    let mut sparse_rows = Vec::new();
    write_libsvm(&mut sparse_rows, &cancer.x, &vec![1.0; cancer.y.len()]).unwrap();
    for copies in [1, 400] {
        let (csv, libsvm) =
            (format!("{header}\n{}", rows.repeat(copies)), sparse_rows.repeat(copies));
        let table = TableReader::new().parse(&csv).unwrap();
        let mut group = criterion.benchmark_group(format!("files/{}", table.n_rows()));
        group.throughput(Throughput::Bytes(csv.len() as u64));
        group.bench_function("csv", |bencher| {
            bencher.iter(|| TableReader::new().parse(&csv).unwrap())
        });
        group.bench_function("encode", |bencher| {
            bencher.iter(|| Encoder::new().fit(&table).unwrap().transform(&table).unwrap())
        });
        group.throughput(Throughput::Bytes(libsvm.len() as u64));
        group.bench_function("libsvm", |bencher| {
            bencher.iter(|| LibsvmReader::new().read_from(&libsvm[..]).unwrap())
        });
    }
}

/// Short integers, codes, dates and missing values, as in a table of events.
fn mixed(criterion: &mut Criterion) {
    let row = |row: usize| {
        let delay =
            if row.is_multiple_of(40) { "NA".into() } else { (row * 7919 % 300).to_string() };
        format!("{},{delay},N{},2013-01-{:02}T05:00:00Z\n", row % 12, row * 31 % 4000, row % 28 + 1)
    };
    let csv = format!("month,delay,plane,hour\n{}", (0..500_000).map(row).collect::<String>());
    let mut group = criterion.benchmark_group("files/mixed");
    group.throughput(Throughput::Bytes(csv.len() as u64));
    group.bench_function("csv", |bencher| bencher.iter(|| TableReader::new().parse(&csv).unwrap()));
    group.finish();
    let first: String = csv.split_inclusive('\n').take(5001).collect();
    let table = TableReader::new().parse(&first).unwrap();
    criterion.bench_function("gower/5000", |bencher| {
        bencher.iter(|| statlearn_data::Gower::new().distances(&table).unwrap())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = files, mixed
}
criterion_main!(benches);
