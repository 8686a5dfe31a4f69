"""Writes evaluation.json: awkward random problems with scikit-learn's and SciPy's answers.

Usage: python evaluation.py [CASES] > evaluation.json
"""

import json
import sys
import warnings
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn import datasets
from sklearn import metrics as m
from sklearn.calibration import calibration_curve

Case = dict[str, Any]
RNG = np.random.default_rng(0)


def labels(n: int, k: int) -> np.ndarray:
    """Lopsided classes, each with at least two rows."""
    return RNG.permutation(np.r_[np.arange(2 * k) % k, RNG.choice(k, n - 2 * k, p=RNG.dirichlet(np.ones(k)))])


def problem() -> tuple[int, int, np.ndarray, np.ndarray]:
    """The numbers of rows and classes, the truth, and whole weights that are sometimes all 1."""
    k = int(RNG.integers(2, 6))
    n = 2 * k + int(RNG.integers(2, 30))
    return n, k, labels(n, k), RNG.integers(1, RNG.choice([2, 5]), n)


def classification() -> Case:
    n, k, y, w = problem()
    guess = np.where(RNG.random(n) < RNG.random(), y, labels(n, k))
    guess[:k] = np.arange(k)
    p = RNG.dirichlet(np.ones(k), n).round(int(RNG.integers(1, 4))) + 0.01
    p /= p.sum(1, keepdims=True)
    y_copies, p_copies = np.repeat(y, w), np.repeat(p, w, axis=0)
    values = [
        score(y, guess, sample_weight=w)
        for score in (m.accuracy_score, m.balanced_accuracy_score, m.matthews_corrcoef, m.cohen_kappa_score)
    ]
    for average in ("macro", "micro", "weighted"):
        values += m.precision_recall_fscore_support(y, guess, beta=2, average=average, sample_weight=w)[:3]
    values += [m.log_loss(y, p, sample_weight=w), m.brier_score_loss(y, p, sample_weight=w, scale_by_half=False)]
    for scheme in ("ovr", "ovo") if k > 2 else ():
        values += [m.roc_auc_score(y_copies, p_copies, multi_class=scheme, average=a) for a in ("macro", "weighted")]
    return {"y": y, "w": w, "guess": guess, "p": p, "values": values}


def ranking() -> Case:
    n, _, y, w = problem()
    y = (y == 1).astype(int)
    s = np.clip((RNG.beta(1, 1, n) + RNG.normal(0, 0.3) * y).round(int(RNG.integers(1, 4))), 0.01, 0.99) + 1e-4
    scores = (m.roc_auc_score, m.average_precision_score, m.log_loss, m.brier_score_loss)
    precision, recall, _ = m.precision_recall_curve(y, s, sample_weight=w)
    copies = np.repeat(y, w), np.repeat(s, w)
    return {
        "y": y,
        "w": w,
        "s": s,
        "values": [score(y, s, sample_weight=w) for score in scores],
        "roc": m.roc_curve(y, s, sample_weight=w, drop_intermediate=False)[:2],
        "precision_recall": [precision[-2::-1], recall[-2::-1]],
        "calibration": [calibration_curve(*copies, n_bins=4, strategy=way) for way in ("uniform", "quantile")],
    }


def regression() -> Case:
    n, _, _, w = problem()
    unit = 10.0 ** RNG.integers(-12, 13)
    y = (RNG.standard_t(2, n).round(3) + RNG.choice([0, 1e4])) * unit
    guess = y + RNG.normal(size=n).round(3) * unit
    scores = (m.mean_squared_error, m.root_mean_squared_error, m.mean_absolute_error, m.r2_score)
    return {"y": y, "w": w, "guess": guess, "values": [score(y, guess, sample_weight=w) for score in scores]}


def comparison() -> Case:
    n, _, y, w = problem()
    other = np.where(RNG.random(n) < RNG.random(), y, labels(n, int(RNG.integers(2, n // 2 + 1))))
    other[:3] = [0, 0, 1]
    a, b = np.repeat(y, w), np.repeat(other, w)
    table = m.cluster.contingency_matrix(a, b)
    values = [score(a, b) for score in (m.rand_score, m.adjusted_rand_score, m.fowlkes_mallows_score)]
    values += [m.mutual_info_score(a, b), 1 - table[linear_sum_assignment(-table)].sum() / len(a)]
    for mean in ("min", "geometric", "arithmetic", "max"):
        values += [f(a, b, average_method=mean) for f in (m.normalized_mutual_info_score, m.adjusted_mutual_info_score)]
    return {"y": y, "w": w, "other": other, "values": values}


def cluster_scores(x: np.ndarray, y: np.ndarray) -> list[float]:
    # SciPy's Minkowski distance takes differences, where scikit-learn's Euclidean one cancels.
    values = [m.silhouette_score(x, y, metric=name) for name in ("minkowski", "manhattan", "cosine", "correlation")]
    return [*values, m.calinski_harabasz_score(x, y), m.davies_bouldin_score(x, y)]


def clustering() -> Case:
    n, k, y, w = problem()
    p = int(RNG.choice([3, 4, 9]))
    x = (RNG.normal(size=(n, p)) + RNG.choice([0, 1, 30]) * RNG.normal(size=(k, p))[y]).round(2)
    x[1] = x[0]
    return {"x": x, "y": y, "w": w, "values": cluster_scores(np.repeat(x, w, axis=0), np.repeat(y, w))}


def main() -> None:
    warnings.simplefilter("ignore")
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 6
    families = (classification, ranking, regression, comparison, clustering)
    cases: Case = {family.__name__: [family() for _ in range(count)] for family in families}
    for name in ("wine", "digits"):
        cases[name] = cluster_scores(*getattr(datasets, f"load_{name}")(return_X_y=True))
    print(json.dumps(cases, default=lambda array: array.tolist(), separators=(",", ":")))


if __name__ == "__main__":
    main()
