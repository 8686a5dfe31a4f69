"""Writes tables of mixed kinds with pandas, Polars and R, each with its default settings.

Usage: python tables.py [FOLDER [COUNT]]

Beside each table's files, NAME.json holds the values that the programs were given. The default is the two
small tables that are kept in tables/. To check more, name their folder in STATLEARN_TABLES for the `data` test.
It needs pandas, Polars, pyarrow, openpyxl and xlsxwriter, and R with jsonlite, bit64 and openxlsx.
"""

import datetime as dt
import json
import random
import subprocess
import sys
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
WORDS = ["red", "New York", "Zürich", "a, b", 'say "hi"', "two\nlines", "it's", "x;y", "東京", '5" pipe', "a|b"]
START = dt.datetime(1960, 1, 1)


def moment(rng: random.Random) -> dt.datetime:
    return START + dt.timedelta(seconds=rng.randrange(2_500_000_000))


# Each sort of column: its kind in statlearn, its type in Arrow, and how a value is drawn.
SORTS: dict[str, tuple[str, pa.DataType, Callable[[random.Random], Any]]] = {
    "real": ("number", pa.float64(), lambda rng: rng.gauss(0, 1) * 10 ** rng.randint(-8, 8)),
    "price": ("number", pa.decimal128(9, 2), lambda rng: Decimal(rng.randrange(1, 10**6)) / 100),
    "count": ("number", pa.int64(), lambda rng: rng.randrange(-5, 5000)),
    "id": ("large integer", pa.int64(), lambda rng: 2**62 + rng.randrange(1000)),
    "zip": ("code", pa.string(), lambda rng: f"{rng.randrange(1, 20000):05}"),
    "words": ("text", pa.string(), lambda rng: rng.choice(WORDS)),
    "group": ("text", pa.string(), lambda rng: rng.choice(["control", "Drug A", "drug B"])),
    "flag": ("boolean", pa.bool_(), lambda rng: rng.random() < 0.5),
    "day": ("date", pa.date32(), lambda rng: moment(rng).date()),
    "clock": ("time", pa.time64("us"), lambda rng: moment(rng).time()),
    "when": ("date-time", pa.timestamp("us"), moment),
    "instant": ("timestamp", pa.timestamp("us", "UTC"), lambda rng: moment(rng).replace(tzinfo=dt.UTC)),
}
# Excel has no time zones and no 64-bit integers. R writes instants without their zone, and has no times of day.
NOT_IN_XLSX = {"id", "instant"}
NOT_IN_R = {"instant", "clock"}


def draw(seed: int) -> pa.Table:
    rng = random.Random(seed)
    n_rows = 6 if seed < 2 else rng.choice([3, 10, 60, 400, 3000])
    sorts = list(SORTS) if seed == 0 else rng.sample(list(SORTS), rng.randint(2, 8))
    columns = {}
    for place, sort in enumerate(sorts):
        _, data_type, value = SORTS[sort]
        # The first column is whole, so that no row is empty.
        missing = 0 if place == 0 else rng.choice([0, 0.3])
        values = [None if row > 0 and rng.random() < missing else value(rng) for row in range(n_rows)]
        columns[sort] = pa.array(values, data_type)
    return pa.table(columns)


def label(value: Any) -> str | None:
    if isinstance(value, dt.date | dt.time):
        return value.isoformat().replace("+00:00", "Z")
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def write_with_pandas(table: pa.Table, stem: Path) -> None:
    frame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    if "group" in frame:
        frame["group"] = frame["group"].astype("category")
    frame.to_csv(f"{stem}.pandas.csv")
    frame.to_csv(f"{stem}.pandas.csv.gz")
    frame.to_parquet(f"{stem}.pandas.parquet")
    frame.drop(columns=list(NOT_IN_XLSX), errors="ignore").to_excel(f"{stem}.pandas.xlsx")


def write_with_polars(table: pa.Table, stem: Path) -> None:
    frame = pl.DataFrame(table)
    frame.write_csv(f"{stem}.polars.csv")
    frame.write_parquet(f"{stem}.polars.parquet")
    frame.drop(NOT_IN_XLSX, strict=False).write_excel(f"{stem}.polars.xlsx")


def write_special_files(folder: Path) -> None:
    """Files whose values are in the tests that read them."""
    folder.mkdir(exist_ok=True)
    dose = pd.Categorical(["high", "low", "mid", None], ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"dose": dose, "year": [2, 10, 2, 10], "town": ["a/b", "c", "c", "c"], "y": [1.5, 2, 3, 4]})
    frame.set_axis(["w", "x", "y", "z"]).to_parquet(folder / "indexed.parquet")
    pq.write_to_dataset(
        pa.Table.from_pandas(frame.drop(columns="dose")),
        folder / "partitioned",
        partition_cols=["year", "town"],
        basename_template="part-{i}.parquet",
    )
    pq.write_table(pa.table({"x": [1.0, float("inf")], "list": [[1], [2, 3]]}), folder / "odd.parquet")
    with pd.ExcelWriter(folder / "sheets.xlsx", engine="openpyxl") as writer:
        pd.DataFrame({"first": [1]}).to_excel(writer, sheet_name="Cover", index=False)
        sales = pd.DataFrame({"town": ["Bern", "Chur"], "share": [1.125, 2.25], "fee": ["$3.50", "$4"]})
        sales.to_excel(writer, sheet_name="Sales", index=False, startrow=2, startcol=1)
        writer.sheets["Sales"]["B1"] = "Sales by town"
        writer.sheets["Sales"]["B7"] = "Source: an office, 2021"


def main(folder: Path, count: int) -> None:
    folder.mkdir(exist_ok=True)
    for seed in range(count):
        table, stem = draw(seed), folder / f"table{seed}"
        columns = [
            {
                "name": name,
                "kind": SORTS[name][0],
                "in_xlsx": name not in NOT_IN_XLSX,
                "in_r": name not in NOT_IN_R,
                "values": [label(value) for value in table[name].to_pylist()],
            }
            for name in table.column_names
        ]
        stem.with_suffix(".json").write_text(json.dumps(columns, ensure_ascii=False) + "\n")
        write_with_pandas(table, stem)
        write_with_polars(table, stem)
        subprocess.run(["Rscript", HERE / "tables.R", stem], check=True)
    write_special_files(folder / "special")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else HERE / "tables", int(sys.argv[2]) if sys.argv[2:] else 2)
