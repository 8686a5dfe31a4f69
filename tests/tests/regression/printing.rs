use statlearn::linear_models::*;
use statlearn_tests::{normal, normal_mat};

fn table_of(names: [&str; 3]) -> Result<Inference> {
    let x = normal_mat(1, 50, 3);
    let y =
        Vec::from_iter(normal(2, 50).iter().enumerate().map(|(i, noise)| 1e12 * x[(i, 0)] + noise));
    Ols::new().fit(&x, &y)?.inference(Data::new(&x, &y))?.names(names)
}

#[test]
fn a_tiny_p_value_prints_as_a_bound() -> Result<()> {
    let inference = table_of(["a", "b", "c"])?;
    let text = format!("{inference}\n{}", inference.anova()?);
    assert_eq!(text.matches("< 2e-16").count(), 3, "{text}");
    assert!(inference.table().to_latex().contains(r"$1.0000 \times 10^{12}$"));
    assert!(inference.table().to_latex().contains(r"$< 2 \times 10^{-16}$"));
    Ok(())
}

#[test]
fn names_stay_text_in_every_format() -> Result<()> {
    let table = table_of(["=SUM(A1,\"b\")", "1-2", "[a|b]_\\50%\n<i>"])?.table();
    let csv = table.to_csv();
    assert!(csv.contains("\n\"'=SUM(A1,\"\"b\"\")\",") && csv.contains("\n'1-2,"), "{csv}");
    let read = statlearn::data::TableReader::new().parse(&csv)?;
    assert_eq!(read.labels("term")?[3], "[a|b]_\\50%\n<i>");
    assert!(table.to_markdown().contains(r"| \[a\|b\]\_\\50% \<i\> |"));
    assert!(table.to_latex().contains(r"{[}a$|$b]\_\textbackslash{}50\% $<$i$>$ &"));
    Ok(())
}

#[test]
fn models_side_by_side_share_their_rows() -> Result<()> {
    let [first, second] = [table_of(["a", "b", "c"])?, table_of(["d", "b", "a"])?];
    let csv = SideBySide::new().model("one", &first).model("two", &second).table().to_csv();
    let row = |name: &str| csv.lines().find(|line| line.starts_with(name)).unwrap().to_owned();
    let slopes = first.terms();
    assert_eq!(row("a,"), format!("a,{:?},{:?}", slopes[1].estimate, slopes[3].estimate));
    assert_eq!(row("d,"), format!("d,,{:?}", slopes[1].estimate));
    assert_eq!(row("observations"), "observations,50,50");
    Ok(())
}

#[test]
fn a_count_model_shows_its_overdispersion() -> Result<()> {
    let (x, y) = ([[0.0], [0.0], [1.0], [1.0]], [1.0, 19.0, 5.0, 55.0]);
    let text = |family| {
        Glm::new(family).fit(&x, &y)?.inference(Data::new(&x, &y)).map(|fit| fit.to_string())
    };
    // Pearson's χ² is 2·81/10 + 2·625/30, on 2 degrees of freedom.
    assert!(text(Family::poisson())?.contains("χ²/df is 28.933"));
    assert!(text(Family::poisson())?.contains("use a quasi family"));
    assert!(text(Family::quasi_poisson())?.contains("Dispersion 28.933"));
    assert!(!text(Family::quasi_poisson())?.contains("AIC"));
    Ok(())
}
