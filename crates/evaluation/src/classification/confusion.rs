//! The confusion matrix, and the metrics that follow from it.

use std::fmt;

use statlearn_compute::parallel;
use statlearn_core::faer::Mat;
use statlearn_core::{EncodedLabels, Error, ErrorKind, Label, Result, brief_debug, check};

use super::outcomes::Outcomes;
use crate::count_display::write_counts;
use crate::cross_table::CrossTable;
use crate::fast::tasks::TASK_ROWS;
use crate::undefined::ratio;
use crate::weighted::{Weighted, unweighted};

/// True negatives found by subtraction are trusted above this fraction of the total. At most two classes
/// can fall below it, so adding theirs up instead keeps the time linear.
const MIN_SUBTRACTED: f64 = 0.25;

unweighted! {
    /// How often each class was predicted as each. Every other metric of labels is a method of it.
    fn confusion_matrix[L: Label](truth: &[L], predicted: &[L]) -> ConfusionMatrix<L>;
    /// The share of rows that were predicted rightly.
    fn accuracy[L: Label](truth: &[L], predicted: &[L]) -> f64;
    /// See [`ConfusionMatrix::balanced_accuracy`].
    fn balanced_accuracy[L: Label](truth: &[L], predicted: &[L]) -> f64;
    /// F1 of the class `positive`. For means over classes, see [`ConfusionMatrix::f1`].
    ///
    /// ```
    /// assert_eq!(statlearn_evaluation::f1(&[1, 1, 1, 0], &[1, 0, 0, 0], 1)?, 0.5);
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn f1[L: Label + PartialEq<P>, P](truth: &[L], predicted: &[L], positive: P) -> f64;
    /// Fβ of the class `positive`: see [`Outcomes::f_beta`].
    fn f_beta[L: Label + PartialEq<P>, P](
        truth: &[L], predicted: &[L], positive: P, beta: f64
    ) -> f64;
    /// See [`ConfusionMatrix::matthews`].
    fn matthews[L: Label](truth: &[L], predicted: &[L]) -> f64;
    /// See [`ConfusionMatrix::kappa`].
    fn kappa[L: Label](truth: &[L], predicted: &[L]) -> f64;
}

impl Weighted<'_> {
    /// The weighted form of [`confusion_matrix`].
    pub fn confusion_matrix<L: Label>(
        self,
        truth: &[L],
        predicted: &[L],
    ) -> Result<ConfusionMatrix<L>> {
        self.check(truth.len(), "predicted", predicted.len())?;
        let encode = |labels| EncodedLabels::weighted(labels, self.0);
        let (rows, columns) = if truth.len() < TASK_ROWS {
            (encode(truth), encode(predicted))
        } else {
            parallel::join(|| encode(truth), || encode(predicted))
        };
        let shape = (rows.classes.len(), columns.classes.len());
        let table = CrossTable::new(&rows.codes, &columns.codes, shape, self)?;
        // Each side has numbered only its own classes, so both are renumbered among all.
        let EncodedLabels { classes, codes } =
            EncodedLabels::new(&[rows.classes, columns.classes].concat());
        let (row_of, column_of) = codes.split_at(shape.0);
        Ok(ConfusionMatrix { table: table.into_square(row_of, column_of, classes.len()), classes })
    }

    /// The weighted form of [`accuracy`].
    pub fn accuracy<L: Label>(self, truth: &[L], predicted: &[L]) -> Result<f64> {
        self.check(truth.len(), "predicted", predicted.len())?;
        Ok(self.mean_of_pairs(truth, predicted, |a, b| f64::from(a == b)).min(1.0))
    }

    /// The weighted form of [`balanced_accuracy`].
    pub fn balanced_accuracy<L: Label>(self, truth: &[L], predicted: &[L]) -> Result<f64> {
        Ok(self.confusion_matrix(truth, predicted)?.balanced_accuracy())
    }

    /// The weighted form of [`f1`].
    pub fn f1<L: Label + PartialEq<P>, P>(
        self,
        truth: &[L],
        predicted: &[L],
        positive: P,
    ) -> Result<f64> {
        self.f_beta(truth, predicted, positive, 1.0)
    }

    /// The weighted form of [`f_beta`].
    pub fn f_beta<L: Label + PartialEq<P>, P>(
        self,
        truth: &[L],
        predicted: &[L],
        positive: P,
        beta: f64,
    ) -> Result<f64> {
        self.confusion_matrix(truth, predicted)?.outcomes(positive)?.f_beta(beta)
    }

    /// The weighted form of [`matthews`].
    pub fn matthews<L: Label>(self, truth: &[L], predicted: &[L]) -> Result<f64> {
        self.confusion_matrix(truth, predicted)?.matthews()
    }

    /// The weighted form of [`kappa`].
    pub fn kappa<L: Label>(self, truth: &[L], predicted: &[L]) -> Result<f64> {
        self.confusion_matrix(truth, predicted)?.kappa()
    }
}

/// How a metric of one class is combined over all classes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Average {
    /// The plain mean of the classes' values.
    Macro,
    /// The value of the classes' summed counts.
    Micro,
    /// The mean of the classes' values, each weighted by its rows in the truth.
    Weighted,
}

/// How often each class was predicted as each: the truth in rows, predictions in columns.
///
/// It prints as a table. Memory is linear in the number of rows, however many classes there are.
///
/// ```
/// use statlearn_evaluation::{Average, confusion_matrix};
///
/// let table = confusion_matrix(&[0, 0, 0, 1, 2], &[0, 1, 1, 1, 2])?;
/// assert_eq!(table.count(0, 1), 2.0);
/// assert_eq!(table.f1(Average::Macro)?, 2.0 / 3.0);
/// assert_eq!(table.outcomes(1)?.precision()?, 1.0 / 3.0);
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct ConfusionMatrix<L> {
    classes: Vec<L>,
    table: CrossTable,
}

brief_debug!(ConfusionMatrix<L> { classes, table });

impl<L> ConfusionMatrix<L> {
    /// The sorted classes that occur in the truth or the predictions.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// How often `truth` was predicted as `predicted`.
    pub fn count<P>(&self, truth: P, predicted: P) -> f64
    where
        L: PartialEq<P>,
    {
        let cell = self.position(truth).zip(self.position(predicted));
        cell.map_or(0.0, |(row, column)| self.table.get(row, column))
    }

    /// All counts, in the order of [`classes`](Self::classes).
    pub fn to_mat(&self) -> Result<Mat<f64>> {
        self.table.to_mat()
    }

    /// The number of rows, or their total weight.
    pub fn total(&self) -> f64 {
        self.table.total
    }

    /// One class against the rest, which gives its sensitivity, specificity, precision and so on.
    pub fn outcomes<P>(&self, positive: P) -> Result<Outcomes>
    where
        L: PartialEq<P>,
    {
        let message = "the positive class is in neither the truth nor the predictions";
        let class =
            self.position(positive).ok_or_else(|| Error::new(ErrorKind::Degenerate, message))?;
        Ok(self.per_class()[class])
    }

    /// Each of the [`classes`](Self::classes) against the rest.
    pub fn per_class(&self) -> Vec<Outcomes> {
        one_against_rest(&self.table)
    }

    /// The share of rows that were predicted rightly.
    pub fn accuracy(&self) -> f64 {
        let diagonal = self.table.cells.iter().filter(|cell| cell.row == cell.column);
        diagonal.fold(0.0, |sum, cell| sum + cell.weight) / self.total()
    }

    /// The mean recall of the classes that occur in the truth.
    pub fn balanced_accuracy(&self) -> f64 {
        let recalls: Vec<f64> = self.per_class().iter().flat_map(Outcomes::recall).collect();
        recalls.iter().sum::<f64>() / recalls.len() as f64
    }

    /// Any metric of one class, combined over all: `table.average(Average::Macro, Outcomes::precision)`.
    /// It is an error if the metric is undefined for a class that counts.
    pub fn average(
        &self,
        average: Average,
        metric: impl Fn(&Outcomes) -> Result<f64>,
    ) -> Result<f64> {
        let per_class = self.per_class();
        let weights = match average {
            Average::Micro => return metric(&self.summed_shares(&per_class)),
            Average::Macro => vec![1.0; per_class.len()],
            Average::Weighted => self.table.row_sums.clone(),
        };
        let mut sum = 0.0;
        for (index, (class, weight)) in per_class.iter().zip(&weights).enumerate() {
            if *weight > 0.0 {
                let place = |error: Error| error.within(format_args!("classes()[{index}]"));
                sum += weight * metric(class).map_err(place)?;
            }
        }
        Ok(sum / weights.iter().sum::<f64>())
    }

    /// The classes' outcomes added up, as shares of the total so that they cannot overflow.
    fn summed_shares(&self, per_class: &[Outcomes]) -> Outcomes {
        let sum = |count: fn(&Outcomes) -> f64| {
            per_class.iter().map(|class| count(class) / self.total()).sum()
        };
        Outcomes {
            true_positives: sum(|class| class.true_positives),
            false_positives: sum(|class| class.false_positives),
            false_negatives: sum(|class| class.false_negatives),
            true_negatives: sum(|class| class.true_negatives),
        }
    }

    /// F1 over all classes.
    pub fn f1(&self, average: Average) -> Result<f64> {
        self.f_beta(1.0, average)
    }

    /// Fβ over all classes: see [`Outcomes::f_beta`].
    pub fn f_beta(&self, beta: f64, average: Average) -> Result<f64> {
        check::positive("beta", beta)?;
        self.average(average, |class| class.f_beta(beta))
    }

    /// Matthews' correlation between the truth and the predictions, in Gorodkin's form for any
    /// number of classes. It is undefined if either is of one class.
    pub fn matthews(&self) -> Result<f64> {
        let truth_variance = self.sum_of_shares(|[tp, fp, fn_, tn]| (tp + fn_) * (fp + tn));
        let predicted_variance = self.sum_of_shares(|[tp, fp, fn_, tn]| (tp + fp) * (fn_ + tn));
        let because = "the truth or the predictions are all of one class";
        let scale = truth_variance.sqrt() * predicted_variance.sqrt();
        Ok(ratio("Matthews' correlation", self.covariance(), scale, because)?.clamp(-1.0, 1.0))
    }

    /// Cohen's kappa: the agreement beyond chance, as a share of the most that is possible.
    pub fn kappa(&self) -> Result<f64> {
        let disagreement_by_chance = self.sum_of_shares(|[tp, _, fn_, tn]| (tp + fn_) * (fn_ + tn));
        ratio("kappa", self.covariance(), disagreement_by_chance, "there is only one class")
    }

    /// The summed covariance of each class's indicators in the truth and in the predictions.
    fn covariance(&self) -> f64 {
        self.sum_of_shares(|[tp, fp, fn_, tn]| tp * tn - fp * fn_)
    }

    /// Sums a term of each class's shares of true positives, false positives, false negatives and
    /// true negatives. In this form a rare class does not cancel against the total.
    fn sum_of_shares(&self, term: fn([f64; 4]) -> f64) -> f64 {
        let of_class = |class: Outcomes| {
            let Outcomes { true_positives, false_positives, false_negatives, true_negatives } =
                class;
            let counts = [true_positives, false_positives, false_negatives, true_negatives];
            term(counts.map(|count| count / self.total()))
        };
        self.per_class().into_iter().map(of_class).sum()
    }

    fn position<P>(&self, label: P) -> Option<usize>
    where
        L: PartialEq<P>,
    {
        self.classes.iter().position(|class| *class == label)
    }
}

fn one_against_rest(table: &CrossTable) -> Vec<Outcomes> {
    let mut classes = vec![Outcomes::default(); table.row_sums.len()];
    for cell in &table.cells {
        if cell.row == cell.column {
            classes[cell.row].true_positives = cell.weight;
        } else {
            classes[cell.row].false_negatives += cell.weight;
            classes[cell.column].false_positives += cell.weight;
        }
    }
    for (index, class) in classes.iter_mut().enumerate() {
        let rest = table.total - table.row_sums[index] - class.false_positives;
        class.true_negatives = if rest > MIN_SUBTRACTED * table.total {
            rest
        } else {
            let others =
                table.cells.iter().filter(|cell| cell.row != index && cell.column != index);
            others.fold(0.0, |sum, cell| sum + cell.weight)
        };
    }
    classes
}

impl<L: fmt::Display> fmt::Display for ConfusionMatrix<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let n_classes = self.classes.len();
        let name = |class: usize| self.classes[class].to_string();
        let count = |row, column| self.table.get(row, column);
        write_counts(f, "truth \\ predicted", (n_classes, n_classes), name, count)
    }
}
