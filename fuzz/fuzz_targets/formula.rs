//! Any text as a formula: no panic, and a design that is made is finite, saves, and gives the same
//! features when it is loaded.

#![no_main]

use std::sync::LazyLock;

use statlearn::formula::Design;
use statlearn::prelude::*;
use statlearn::saved;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let text = "y,x,z,k,f,g,flag,when,net income\n\
                1,0.5,1,2,a,no,true,2020-01-05,10\n\
                0,-1,2,9,b,yes,false,2021-07-31,NA\n\
                3,2,4,2,c,no,true,2020-03-01,30\n\
                2,0,8,10,a,yes,true,2022-12-24,45\n\
                5,1e9,3,9,b,no,false,2020-01-05,12\n";
    TableReader::new().parse(text).unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let formula =
        Formula::new(text).missing(Missing::Mean).allow_unseen(text.len().is_multiple_of(2));
    let Ok((design, x)) = formula.fit_transform(&TABLE) else { return };
    x.view().check_finite().unwrap();
    assert_eq!(x.n_columns(), design.n_features());
    let loaded: Design = saved::from_bytes(&saved::to_bytes(&design).unwrap()).unwrap();
    assert!(loaded.transform(&TABLE).unwrap() == x);
});
