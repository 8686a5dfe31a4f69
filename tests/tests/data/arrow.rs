//! Record batches, and lists as features.

use std::sync::Arc;

use statlearn_data::ErrorKind::*;
use statlearn_data::arrow_array::cast::AsArray;
use statlearn_data::arrow_array::types::*;
use statlearn_data::arrow_array::*;
use statlearn_data::*;

use crate::{assert_fails, contents};

#[test]
fn a_table_goes_to_a_batch_and_back() -> Result<()> {
    let table = crate::table::of_every_kind().with_reference("ok", "true")?;
    let batch = table.to_record_batch()?;
    assert_eq!(batch["id"].as_primitive::<Int64Type>().value(0), (1 << 53) + 1);
    assert_eq!(
        (batch["day"].as_primitive::<Date32Type>().value(0), batch["x"].null_count()),
        (19_727, 1)
    );
    let again = Table::from_record_batches(&[batch.slice(0, 1), batch.slice(1, 2)])?;
    assert_eq!((&again, again.row_names()), (&table, table.row_names()));
    assert_eq!(again.column("zip")?.levels(), ["02134", "90210"]);
    assert_eq!(again.column("ok")?.levels(), ["true", "false"]);
    let codes = crate::parse("code\n3.1\n3.10\n")?.to_record_batch()?;
    assert_eq!(Table::from_record_batch(&codes)?.labels("code")?, ["3.1", "3.10"]);
    Ok(())
}

#[test]
fn arrows_other_types_are_read() -> Result<()> {
    let keyed = DictionaryArray::new(
        Int8Array::from(vec![Some(1), None]),
        Arc::new(Int32Array::from(vec![5, 7])),
    );
    let columns: [(&str, ArrayRef); 7] = [
        ("keyed", Arc::new(keyed)),
        ("view", Arc::new(StringViewArray::from(vec![Some("NA"), None]))),
        ("single", Arc::new(Float32Array::from(vec![0.5, f32::NAN]))),
        (
            "decimal",
            Arc::new(
                Decimal128Array::from(vec![11, 10_i128.pow(30)])
                    .with_precision_and_scale(38, 1)
                    .unwrap(),
            ),
        ),
        ("span", Arc::new(DurationMillisecondArray::from(vec![1500, -2]))),
        ("zoned", Arc::new(TimestampSecondArray::from(vec![0, -1]).with_timezone("Europe/Zurich"))),
        ("none", Arc::new(NullArray::new(2))),
    ];
    assert_eq!(
        contents(&Table::from_record_batch(&RecordBatch::try_from_iter(columns).unwrap())?),
        "keyed=7|NA view=NA|NA single=0.5|NA decimal=1.1|100000000000000000000000000000 span=1.5|-0.002 \
         zoned=1970-01-01T00:00:00Z|1969-12-31T23:59:59Z none=NA|NA"
    );
    let far: ArrayRef = Arc::new(TimestampSecondArray::from(vec![i64::MAX]));
    assert_fails(
        Table::from_record_batch(&RecordBatch::try_from_iter([("t", far)]).unwrap()),
        InvalidData,
        "year",
    );
    Ok(())
}

#[test]
fn lists_are_viewed_without_a_copy() -> Result<()> {
    let lists =
        [Some([Some(1.0), None]), Some([Some(3.0), Some(4.0)]), Some([Some(5.0), Some(6.0)])];
    let column = FixedSizeListArray::from_iter_primitive::<Float64Type, _, _>(lists, 2);
    assert_fails(features_from_arrow(&column), InvalidData, "row 0");
    let later = column.slice(1, 2);
    let x = features_from_arrow(&later)?.as_mat::<f64>().unwrap();
    assert_eq!(x, faer::mat![[3.0, 4.0], [5.0, 6.0]]);
    assert!(std::ptr::eq(x.as_ptr(), &column.values().as_primitive::<Float64Type>().values()[2]));
    assert_fails(features_from_arrow(&Int8Array::from(vec![1])), Unsupported, "FixedSizeList");
    Ok(())
}
