"""Times fits from a folder of Parquet files beside Spark MLlib. See docs/larger-than-memory.md."""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

COLUMNS = [f"x{j}" for j in range(50)]
ROWS_IN_A_FILE = 250_000
K = 10
SPARK_RUNS = 2  # the first warms the JVM up, and the best counts
BUDGET = 3.0  # seconds of repeats for the runner
AGREEMENT = 1e-4  # Spark's logistic regression stops at about this relative error

FORMULAS = {
    "gaussian": "y ~ . - label",
    "logistic": "label ~ . - y",
    "pca": "~ . - y - label",
    "kmeans": "~ . - y - label",
}


def write_parts(folder: Path, n_rows: int) -> None:
    """Correlated columns about K overlapping centers, with a response of each kind."""
    random = np.random.default_rng(0)
    p = len(COLUMNS)
    centers = 0.7 * random.standard_normal((K, p))
    slopes = random.standard_normal(p) / np.sqrt(p)
    folder.mkdir()
    for index, first in enumerate(range(0, n_rows, ROWS_IN_A_FILE)):
        n = min(ROWS_IN_A_FILE, n_rows - first)
        x = random.standard_normal((n, p)) + 0.3 * random.standard_normal((n, 1)) + centers[random.integers(K, size=n)]
        eta = x @ slopes
        responses = {"y": eta + random.standard_normal(n), "label": (eta > random.logistic(size=n)).astype(float)}
        pq.write_table(pa.table(dict(zip(COLUMNS, x.T, strict=True)) | responses), folder / f"part-{index}.parquet")


def ours(runner: list[str], folder: Path, model: str) -> tuple[float, np.ndarray, int, float]:
    """The best seconds, the answer, the passes, and the peak memory in MB."""
    job = {"task": "streamed", "params": {"formula": FORMULAS[model], "model": model, "k": K}, "budget": BUDGET}
    (folder / "job.json").write_text(json.dumps(job))
    out = folder / "out"
    out.mkdir(exist_ok=True)
    # GNU time is small. A child of this process would start with this one's peak.
    usage = subprocess.run(["time", "--format=%M", *runner, folder], capture_output=True, text=True, check=True)
    answer = {"pca": "variances", "kmeans": "inertia"}.get(model, "coef")
    seconds, values, passes = (np.load(out / f"{name}.npy") for name in ("seconds", answer, "passes"))
    return float(seconds.min()), values, int(passes[0]), int(usage.stderr.split()[-1]) / 1e3


def spark_fits(parts: Path) -> dict[str, Callable[[], np.ndarray]]:
    """MLlib's fits, each from the files, with its defaults."""
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.clustering import KMeans
    from pyspark.ml.feature import PCA, VectorAssembler
    from pyspark.ml.regression import LinearRegression
    from pyspark.sql import DataFrame, SparkSession

    settings = SparkSession.builder.master(f"local[{os.cpu_count()}]").config("spark.driver.memory", "8g")
    settings = settings.config("spark.ui.enabled", "false").config("spark.ui.showConsoleProgress", "false")
    spark = settings.config("spark.driver.host", "127.0.0.1").getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")

    def rows() -> DataFrame:
        return VectorAssembler(inputCols=COLUMNS, outputCol="features").transform(spark.read.parquet(str(parts)))

    def coefficients(estimator: LinearRegression | LogisticRegression) -> np.ndarray:
        fit = estimator.fit(rows())
        return np.array([fit.intercept, *fit.coefficients])

    return {
        "gaussian": lambda: coefficients(LinearRegression(labelCol="y", solver="normal")),
        "logistic": lambda: coefficients(LogisticRegression()),
        "pca": lambda: PCA(k=K, inputCol="features").fit(rows()).explainedVariance.toArray(),
        "kmeans": lambda: np.array([KMeans(k=K, seed=0).fit(rows()).summary.trainingCost]),
    }


def timed(fit: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    started = time.perf_counter()
    answer = fit()
    return time.perf_counter() - started, answer


def agrees(model: str, answer: np.ndarray, of_spark: np.ndarray) -> bool:
    if model == "kmeans":
        return bool(answer[0] <= of_spark[0] * (1 + AGREEMENT))
    if model == "pca":
        answer, of_spark = answer / answer[0], of_spark / of_spark[0]
    return bool(np.abs(answer - of_spark).max() <= AGREEMENT * np.abs(of_spark).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(FORMULAS))
    parser.add_argument("--runner", required=True, help="the command to time")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--alone", action="store_true", help="leave Spark out")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_parts(folder / "parts", args.rows)
        results = {model: ours(shlex.split(args.runner), folder, model) for model in args.models}
        peers = {} if args.alone else spark_fits(folder / "parts")
        for model, (seconds, answer, passes, megabytes) in results.items():
            line = f"{model:10}statlearn {seconds:7.2f} s {passes:3} passes {megabytes:5.0f} MB"
            if peers:
                theirs, of_spark = min((timed(peers[model]) for _ in range(SPARK_RUNS)), key=lambda run: run[0])
                verdict = "" if agrees(model, answer, of_spark) else "  THE ANSWERS DIFFER"
                line += f"   Spark {theirs:7.2f} s {theirs / seconds:6.1f}x{verdict}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
