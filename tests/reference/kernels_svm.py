"""Writes kernels_svm.json: LIBSVM's and LIBLINEAR's answers, through scikit-learn.

Usage: python kernels_svm.py [CASES] > kernels_svm.json
"""

import json
import sys
import warnings
from typing import Any

import numpy as np
from sklearn import datasets, svm
from sklearn.metrics import pairwise_kernels
from sklearn.model_selection import LeaveOneOut, cross_val_score

Case = dict[str, Any]
RNG = np.random.default_rng(0)
TIGHT = {"tol": 1e-9, "max_iter": 5_000_000}


def problem(index: int) -> tuple[Case, np.ndarray]:
    """Few or many columns of unequal scale, with zeros and a repeated row; and the Gram matrix."""
    n, p, k = int(RNG.integers(8, 30)), int(RNG.choice([1, 2, 5, 12])), int(RNG.integers(2, 4))
    y = RNG.permutation(np.arange(n) % k)
    x = (RNG.normal(size=(n, p)) + RNG.normal(size=(k, p))[y]) * RNG.choice([0.2, 1, 3], p)
    x = np.where(RNG.random((n, p)) < RNG.choice([0.3, 1]), x, 0).round(2)
    x[1] = x[0]
    kernel, gamma = ["rbf", "linear", "poly", "laplacian"][index % 4], round(RNG.uniform(0.1, 1) / p, 3)
    gram = pairwise_kernels(x, metric=kernel, filter_params=True, gamma=gamma, degree=3, coef0=1)
    c = float(RNG.choice([0.03, 1, 20]))
    return {"x": x, "y": y, "w": RNG.integers(1, 4, n) / 2, "kernel": kernel, "gamma": gamma, "c": c}, gram


def machines(index: int) -> Case:
    case, gram = problem(index)
    y, w, c = case["y"], case["w"], case["c"]
    targets = (y + RNG.normal(size=len(y))).round(2)
    fits = {
        "svc": svm.SVC(kernel="precomputed", C=c, **TIGHT).fit(gram, y == 1, w),
        "svr": svm.SVR(kernel="precomputed", C=c, epsilon=0.3, **TIGHT).fit(gram, targets, w),
        "one_class": svm.OneClassSVM(kernel="precomputed", nu=0.37, **TIGHT).fit(gram, sample_weight=w),
    }
    for name, fit in fits.items():
        beta = np.zeros(len(y))
        beta[fit.support_] = fit.dual_coef_[0]
        linear = {"svc": np.abs(beta).sum(), "svr": beta @ targets - 0.3 * np.abs(beta).sum(), "one_class": 0}[name]
        case[name] = {"dual": linear - beta @ gram @ beta / 2, "values": gram @ beta}
    return {**case, "targets": targets}


def linear(index: int) -> Case:
    case, _ = problem(index)
    x, signs, w, c = case["x"], np.where(case["y"] == 1, 1, -1), case["w"], case["c"]
    for loss, power in (("hinge", 1), ("squared_hinge", 2)):
        fit = svm.LinearSVC(C=c, loss=loss, dual=power == 1, random_state=0, **TIGHT).fit(x, signs, w)
        errors = np.maximum(0, 1 - signs * fit.decision_function(x)) ** power
        case[loss] = c * w @ errors + ((fit.coef_**2).sum() + fit.intercept_[0] ** 2) / 2
    return case


def real_data() -> Case:
    x, y = datasets.load_digits(return_X_y=True)
    digits = svm.SVC(C=10, gamma=0.001, decision_function_shape="ovo", **TIGHT).fit(x[:1000], y[:1000])
    answers = {"digits": {"values": -digits.decision_function(x[1000:1003]), "labels": digits.predict(x[1000:])}}
    x, y = datasets.load_breast_cancer(return_X_y=True)
    x, y = (x - x.mean(0)) / x.std(0), 1 - y
    for kernel in ("rbf", "sigmoid"):
        fit = svm.SVC(kernel=kernel, gamma="scale" if kernel == "rbf" else 0.001, coef0=-1, **TIGHT).fit(x, y)
        answers[kernel] = {"values": fit.decision_function(x[:40]), "n_support": len(fit.support_)}
    x, y = datasets.load_iris(return_X_y=True)
    held_out = cross_val_score(svm.SVC(C=0.3, gamma=0.2, **TIGHT), x, y, cv=LeaveOneOut())
    answers["iris"] = {"leave_one_out": 1 - held_out.mean()}
    return answers


def main() -> None:
    warnings.simplefilter("ignore")
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 8
    cases = {family.__name__: [family(index) for index in range(count)] for family in (machines, linear)}
    print(json.dumps({**cases, **real_data()}, default=lambda array: array.tolist(), separators=(",", ":")))


if __name__ == "__main__":
    main()
