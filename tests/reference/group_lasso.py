"""Writes group_lasso.json, with adelie 1.1.52. Run it from the repository's root."""

import json
from pathlib import Path

import adelie as ad
import numpy as np

cases = []
for name, columns, response, family, sizes in [
    ("prestige", ["education", "income", "women"], "prestige", "gaussian", [2, 1]),
    ("mtcars", ["cyl", "hp", "wt", "qsec", "am", "gear"], "mpg", "gaussian", [2, 3, 1]),
    ("birthwt", ["age", "lwt", "smoke", "ht", "visits"], "low", "binomial", [2, 2, 1]),
    ("epil", ["base", "subject", "period"], "y", "poisson", [1, 2]),
]:
    table = np.genfromtxt(f"tests/reference/regression/{name}.csv", delimiter=",", names=True)
    x = np.asfortranarray(np.column_stack([table[column] for column in columns]))
    lambdas = [1.0, 0.1, 0.01]
    state = ad.grpnet(
        x,
        getattr(ad.glm, family)(np.ascontiguousarray(table[response])),
        groups=np.cumsum([0, *sizes[:-1]]),
        lmda_path=np.array(lambdas),
        tol=1e-22,
        irls_tol=1e-18,
        newton_tol=1e-13,
        early_exit=False,
        progress_bar=False,
    )
    coef = np.column_stack([state.intercepts, state.betas.toarray()])
    formula = f"{response} ~ {' + '.join(columns)}"
    case = {"data": name, "formula": formula, "model": family, "sizes": sizes, "lambdas": lambdas}
    cases.append(case | {"coef": coef.tolist()})
Path("tests/reference/group_lasso.json").write_text(json.dumps(cases) + "\n")
