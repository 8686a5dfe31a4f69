"""Writes clustering.json, from scikit-learn and SciPy. Run it from this folder."""

import json
import warnings
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import cophenet, fcluster, leaves_list, linkage
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

SAMPLES = Path("../../crates/data/samples")
STARTS = [0, 60, 120]


def features(name: str) -> np.ndarray:
    """A sample data set, without its last column."""
    return np.genfromtxt(SAMPLES / f"{name}.csv", delimiter=",", skip_header=1)[:, :-1]


def tree(x: np.ndarray, method: str, metric: str) -> dict:
    distances = pdist(x, metric)
    merges = linkage(distances, method)
    height = np.sort(merges[:, 2])[-6:-4].mean()
    return {
        "merges": merges.tolist(),
        "order": leaves_list(merges).tolist(),
        "correlation": cophenet(merges, distances)[0],
        "height": height,
        "clusters": fcluster(merges, height, "distance").tolist(),
    }


def mixture(x: np.ndarray, kind: str) -> dict:
    k, p = len(STARTS), x.shape[1]
    unit = {"full": np.tile(np.eye(p), (k, 1, 1)), "tied": np.eye(p), "diag": np.ones((k, p)), "spherical": np.ones(k)}
    start = {"means_init": x[STARTS], "weights_init": np.full(k, 1 / k), "precisions_init": unit[kind]}
    model = GaussianMixture(k, covariance_type=kind, max_iter=8, tol=0, **start).fit(x)
    matrices = (
        [np.diag(np.broadcast_to(c, p)) for c in model.covariances_]
        if kind in ("diag", "spherical")
        else model.covariances_
    )
    return {
        "shares": model.weights_.tolist(),
        "means": model.means_.tolist(),
        "covariances": np.broadcast_to(matrices, (k, p, p)).tolist(),
        "criteria": [model.aic(x), model.bic(x)],
        "log_densities": model.score_samples(x[::15]).tolist(),
        "probabilities": model.predict_proba(x[::15]).T.tolist(),
    }


def kmeans(x: np.ndarray) -> dict:
    model = KMeans(len(STARTS), init=x[STARTS], n_init=1, tol=0).fit(x, sample_weight=1 + np.arange(len(x)) % 3)
    return {"centers": model.cluster_centers_.tolist(), "inertia": model.inertia_}


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    wine, iris = features("wine"), features("iris")
    methods = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]
    cases = [(method, "euclidean") for method in methods]
    cases += [("average", "cosine"), ("single", "correlation"), ("complete", "cityblock")]
    cancer = features("breast_cancer")[:40]
    reference = {
        "trees": {f"{method} {metric}": tree(cancer, method, metric) for method, metric in cases},
        "mixtures": {kind: mixture(iris, kind) for kind in ["full", "tied", "diag", "spherical"]},
        "kmeans": kmeans(wine),
    }
    Path("clustering.json").write_text(json.dumps(reference) + "\n")


if __name__ == "__main__":
    main()
