//! `Encoding::reader` reads new rows as the training rows were read.

use statlearn_data::ErrorKind::*;
use statlearn_data::*;

use crate::assert_fails;

/// Trains, saves and loads an encoding that fills with the mean, and gives new rows' features.
fn features(reader: TableReader, training: &str, new: impl AsRef<[u8]>) -> Result<Vec<f64>> {
    let encoding = Encoder::new().missing(Missing::Mean).fit(&reader.parse(training)?)?;
    let loaded: Encoding = saved::from_json(&saved::to_json(&encoding)?)?;
    assert_eq!(loaded, encoding);
    let x = loaded.transform(&loaded.reader().read_from(new.as_ref())?)?.to_mat()?;
    Ok(x.row_iter().flat_map(|row| row.iter().copied().collect::<Vec<_>>()).collect())
}

#[test]
fn the_training_readers_settings_hold() -> Result<()> {
    let new = TableReader::new;
    assert_eq!(features(new().missing_value("-999"), "x\n1\n-999\n3\n", "x\n-999\n")?, [2.0]);
    assert_eq!(
        features(new().usual_missing_values(false), "r\nAsia\nAsia\nNA\n", "r\nNA\n")?,
        [1.0]
    );
    assert_eq!(features(new().code_column("r"), "r\nEU\nEU\nNA\n", "r\nNA\n")?, [1.0]);
    assert_eq!(features(new().numeric_column("x"), "x\n1\nlost\n3\n", "x\nbroken\n")?, [2.0]);
    assert_eq!(features(new().drop_flags(true), "x\n1 b\n3\n", "x\n5 p\n")?, [5.0]);
    assert_eq!(features(new().date_format("d", "%y%m%d"), "d\n700102\n", "d\n700111\n")?, [10.0]);
    assert_eq!(
        features(new().encoding("windows-1252"), "t\nBern\nZürich\n", b"t\nZ\xfcrich\n")?,
        [1.0]
    );
    assert_eq!(features(new().header(true), "2020,2021\n1.5,2\n", "2021,2020\n3,4\n")?, [4.0, 3.0]);
    assert_eq!(features(new().skip_column("id"), "id,x\na,1\n", "x\n5\n")?, [5.0]);
    Ok(())
}

#[test]
fn what_the_training_file_showed_settles_doubts() -> Result<()> {
    let features = |training, new: &str| features(TableReader::new(), training, new);
    assert_eq!(features("x;y\n1.250;2,5\n", "x\ty\n1.250\t2\n")?, [1250.0, 2.0]);
    assert_eq!(features("x;y\n1.250;2,5\n", "x,y\n1.250,2.5\n")?, [1.25, 2.5]);
    assert_eq!(features("x;y\n1.250;2.5\n", "x;y\n1.250;2\n")?, [1.25, 2.0]);
    assert_eq!(features("x\n1,5\n2\n", "x\n2,5\n")?, [2.5]);
    assert_eq!(features("d\n01/13/1970\n", "d\n01/02/1970\n")?, [1.0]);
    assert_eq!(features("y,n\nn,n\ny,y\n", "n,y\n")?, [0.0, 1.0]);
    assert_fails(features("r\nEU\nAS\n", "r\nNA\n"), InvalidData, "\"NA\" is not a category");
    assert_fails(features("x\n$1\n", "x\n€1\n"), InvalidData, "unit");
    assert_fails(features("x\n12%\n", "x\n0.12\n"), InvalidData, "unit");
    Ok(())
}

#[test]
fn each_record_gets_a_row() -> Result<()> {
    let features = |training, new: &str| features(TableReader::new(), training, new);
    assert_eq!(
        features("a,b\n1,2\n,\n5,6\n", "a,b\n1,2\n,\n5,6\n,\n\n")?,
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]
    );
    assert_eq!(features("a,b\n1,2\n5,6\n", "a,b\n,\n\n5,6\n")?, [3.0, 4.0, 5.0, 6.0]);
    assert_eq!(features("a\n1\n5\n", "a\n1\n\"\"\n\n5\n")?, [1.0, 3.0, 3.0, 5.0]);

    let training = crate::parse("a,b\n1,2\n,\n5,6\n")?;
    assert_eq!(training.lines(), Some(&[2, 4][..]));
    let strict = Encoder::new().fit(&training)?;
    assert_fails(
        strict.transform(&strict.reader().parse("a,b\n1,2\n,\n5,6\n")?),
        InvalidData,
        "line 3",
    );
    Ok(())
}
