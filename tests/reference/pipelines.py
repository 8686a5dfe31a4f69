"""scikit-learn's figures for the steps of a pipeline: python pipelines.py > pipelines.json"""

import json

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
)

out: dict[str, object] = {}
boston = pd.read_csv("islr/Boston.csv")
x, y = boston.drop(columns="medv").to_numpy(), boston["medv"].to_numpy()
out["robust"] = RobustScaler().fit_transform(x)[:3].tolist()
out["min_max"] = MinMaxScaler().fit_transform(x)[:3].tolist()
for norm in ["l1", "l2", "max"]:
    out[norm] = Normalizer(norm=norm).fit_transform(x)[:3].tolist()

search = GridSearchCV(Ridge(), {"alpha": [0.1, 30, 3000]}, cv=KFold(3), scoring="neg_mean_squared_error")
out["nested"] = (-cross_val_score(search, x, y, cv=KFold(4), scoring="neg_mean_squared_error")).tolist()
windows = TimeSeriesSplit(3, gap=2, max_train_size=6).split(np.arange(23))
out["windows"] = [[train.tolist(), test.tolist()] for train, test in windows]

# Salary has gaps, and is a feature here.
hitters = pd.read_csv("islr/Hitters.csv")
steps = make_column_transformer(
    (SimpleImputer(add_indicator=True), ["Salary", "Years"]), (OneHotEncoder(drop="first"), ["League"])
)
folds = PredefinedSplit(np.arange(len(hitters)) % 5)
pipeline = make_pipeline(steps, StandardScaler(), Ridge(10))
out["filled"] = (
    -cross_val_score(pipeline, hitters, hitters["Hits"], cv=folds, scoring="neg_mean_squared_error")
).tolist()

texts = ["The cat sat; the CAT ran.", "Ein Kätzchen, a dog_2 and the cat", "", "the dog ran", "the dog ran"]
out["texts"] = texts
for name, settings in [("words", {}), ("phrases", {"ngram_range": (1, 2), "min_df": 2, "sublinear_tf": True})]:
    vectorizer = TfidfVectorizer(**settings)
    values = vectorizer.fit_transform(texts).toarray().tolist()
    out[name] = {"values": values, "terms": vectorizer.get_feature_names_out().tolist()}

# With as many folds as rows, the folds are the same whatever the shuffle.
iris = load_iris()
for name, (x, y) in {
    "two": (boston[["rm", "lstat"]].to_numpy()[:150], boston["medv"][:150] > 22),
    "three": (iris.data[:, :2], iris.target),
}.items():
    classifier = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    calibrated = CalibratedClassifierCV(classifier, cv=list(LeaveOneOut().split(x)), ensemble=False)
    out[name] = calibrated.fit(x, y).predict_proba(x[:4]).tolist()
print(json.dumps(out))
