"""Writes shapes_and_parts.json, from scikit-learn. Run it from this folder."""

import json
from pathlib import Path

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.decomposition import NMF

SAMPLES = Path("../../crates/data/samples")


def features(name: str) -> np.ndarray:
    """A sample data set, without its last column."""
    return np.genfromtxt(SAMPLES / f"{name}.csv", delimiter=",", skip_header=1)[:, :-1]


def hdbscan(selection: str) -> dict:
    """With one sample for the density, mutual reachability is the distance, and has no ties."""
    model = HDBSCAN(12, min_samples=1, cluster_selection_method=selection, copy=True).fit(features("breast_cancer"))
    return {"labels": model.labels_.tolist(), "strengths": model.probabilities_[::6].tolist()}


def nmf(loss: str, solver: str) -> float:
    model = NMF(6, beta_loss=loss, solver=solver, tol=1e-7, max_iter=5000, random_state=0)
    return model.fit(features("digits")[:400]).reconstruction_err_ ** 2


def main() -> None:
    values = {
        "hdbscan": {selection: hdbscan(selection) for selection in ("eom", "leaf")},
        "nmf": {"squared": nmf("frobenius", "cd"), "divergence": nmf("kullback-leibler", "mu") / 2},
    }
    Path("shapes_and_parts.json").write_text(json.dumps(values) + "\n")


if __name__ == "__main__":
    main()
