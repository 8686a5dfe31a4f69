use statlearn_data::ErrorKind::*;
use statlearn_data::faer::mat;
use statlearn_data::*;

use crate::assert_fails;

#[test]
fn comments_queries_and_any_order_are_read() -> Result<()> {
    let data = LibsvmReader::new()
        .parse("\u{feff}# made by hand\r\n+1 qid:4 3:2e1\t1:.5 # note\r\n\r\n-2.5")?;
    assert_eq!(
        (data.x.to_mat()?, data.y),
        (mat![[0.5, 0.0, 20.0], [0.0, 0.0, 0.0]], vec![1.0, -2.5])
    );
    assert_eq!(
        LibsvmReader::new().zero_based(true).n_features(2).parse("1 0:3")?.x.to_mat()?,
        mat![[3.0, 0.0]]
    );
    Ok(())
}

#[test]
fn faults_name_their_line() {
    for (row, kind, words) in [
        ("1 0:1", Parse, "zero_based"),
        ("1 2:1 2:3", Parse, "index 2 appears twice"),
        ("1 2:nan", Parse, "at byte 3, \"2:nan\""),
        ("1,2 3:1", Parse, "target"),
        ("1 99999999999999999999999:1", TooLarge, "limit"),
    ] {
        let result = LibsvmReader::new().parse(&format!("1 1:1\n{row}\n"));
        assert_fails(result.clone(), kind, "line 2");
        assert_fails(result, kind, words);
    }
}

#[test]
fn a_written_file_reads_back_whole_and_in_chunks() -> Result<()> {
    let (diabetes, path) =
        (samples::diabetes(), format!("{}/diabetes.libsvm", env!("CARGO_TARGET_TMPDIR")));
    write_libsvm(std::fs::File::create(&path).unwrap(), &diabetes.x, &diabetes.y)?;
    let whole = LibsvmReader::new().read(&path)?;
    assert_eq!((whole.x.to_mat()?, &whole.y), (diabetes.x.to_mat()?, &diabetes.y));
    let chunks: Vec<LibsvmData> =
        LibsvmReader::new().n_features(10).chunks(&path, 200)?.collect::<Result<_>>()?;
    assert_eq!(
        chunks.iter().map(|chunk| &chunk.y[..]).collect::<Vec<_>>(),
        diabetes.y.chunks(200).collect::<Vec<_>>()
    );
    assert_fails(LibsvmReader::new().chunks(&path, 200), InvalidSetting, "n_features");
    Ok(())
}

#[test]
fn nothing_is_written_that_strtod_reports_as_out_of_range() -> Result<()> {
    let mut text = Vec::new();
    write_libsvm(&mut text, &[[1e-310, 2.5, 3e-308]], &[-1e-310])?;
    assert_eq!(String::from_utf8(text).unwrap(), "0 2:2.5 3:3e-308\n");
    Ok(())
}

#[test]
fn a_precomputed_kernel_is_named() {
    let kernel = "15 0:1 1:4 2:6\n45 0:2 1:6 2:18\n";
    assert_fails(LibsvmReader::new().parse(kernel), Parse, "precomputed kernel");
    assert_fails(LibsvmReader::new().parse("1 0:1 1:4\n0 0:7 1:6\n"), Parse, "zero_based");
}
