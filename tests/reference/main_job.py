"""Writes main_job.txt: the lines that `analyze` must print, as scikit-learn computes them.

Run it from the repository's root. main_job_folds.txt holds the fold of each row.
"""

from pathlib import Path

import numpy as np
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

HERE = Path(__file__).parent


def exploration(x: np.ndarray) -> list[str]:
    pca = PCA(0.9)
    scores = pca.fit_transform(StandardScaler().fit_transform(x))
    shares = 100 * pca.explained_variance_ratio_
    lines = [f"{k + 1} {share:.1f}% {shares[: k + 1].sum():.1f}%" for k, share in enumerate(shares)]
    # With more clusters, the two libraries' starts end in different local optima.
    labels = KMeans(2, n_init=50, tol=0, random_state=0).fit_predict(scores)
    sizes = sorted(np.bincount(labels).tolist(), reverse=True)
    best = f"k = 2, at a silhouette of {metrics.silhouette_score(scores, labels):.3f}"
    return [*lines, best, *(f" {size} " for size in sizes)]


def classification(x: np.ndarray, malignant: np.ndarray) -> list[str]:
    folds = PredefinedSplit([int(fold) for fold in (HERE / "main_job_folds.txt").read_text().strip()])
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(C=1, solver="newton-cholesky", tol=1e-12))
    chance = cross_val_predict(pipeline, x, malignant, cv=folds, method="predict_proba")[:, 1]
    (tn, fp), (fn, tp) = metrics.confusion_matrix(malignant, chance > 0.5)
    return [
        f"benign {tn} {fp}",
        f"malignant {fn} {tp}",
        f"sensitivity {tp / (tp + fn):.3f} (for malignant)",
        f"specificity {tn / (tn + fp):.3f}",
        f"F1 {metrics.f1_score(malignant, chance > 0.5):.3f}",
        f"AUC {metrics.roc_auc_score(malignant, chance):.3f}",
    ]


if __name__ == "__main__":
    features, benign = load_breast_cancer(return_X_y=True)
    (HERE / "main_job.txt").write_text("\n".join([*exploration(features), *classification(features, benign == 0), ""]))
