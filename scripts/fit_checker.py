"""Fit the weights in citewell/checking/scoring.py, and report cross-validated balanced accuracy.

    PYTHONPATH=benchmarks python scripts/fit_checker.py --data DIR --docs PYTHON_HTML

One logistic model serves all text. WiCE, Factcheck and the tuning half of our own sentences count
equally, and within each so do true and false claims. A claim that the other checks decide, such
as one with a wrong figure, keeps its verdict in every fold. Which clause of a compound sentence
is its weakest depends on the shipped weights, so run this again after changing them.
"""

import claim_sets
import numpy as np

from citewell.checking.scoring import Signals

FOLDS = 5
RIDGE = 0.002
# Passing a false statement is this many times as bad as marking a true one. It is as high as it
# can be while at most 12% of the true sentences in our tuning half are marked.
CAUTION = 2.8


def fit(signals: np.ndarray, true: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Newton's method. The last coefficient is the bias."""
    weights = weights * np.where(true, 1, CAUTION) / weights.sum()
    penalty = np.diag([RIDGE] * (signals.shape[1] - 1) + [0])
    coefficients = np.zeros(signals.shape[1])
    for _ in range(30):
        chance = 1 / (1 + np.exp(-signals @ coefficients))
        slope = signals.T @ (weights * (chance - true)) + penalty @ coefficients
        curve = (signals.T * weights * chance * (1 - chance)) @ signals + penalty
        coefficients -= np.linalg.solve(curve, slope)
    return coefficients


def report(sets: dict[str, list[claim_sets.Row]]) -> None:
    rows = [row for members in sets.values() for row in members]
    judgements = claim_sets.judge(rows)
    origin = np.array([name for name, members in sets.items() for _ in members])
    true = np.array([row.true for row in rows])
    scored = np.array([judgement.signals is not None for judgement in judgements])
    signals = np.array([[*(j.signals or [0] * len(Signals._fields)), 1] for j in judgements])
    shipped = np.array([judgement.verdict == "supported" for judgement in judgements])
    weights = np.array(
        [1 / np.sum((origin == o) & (true == t)) for o, t in zip(origin, true, strict=True)]
    )
    # Factcheck pairs one claim with several texts, which must fall in one fold.
    claims = sorted({row.claim.text for row in rows})
    folds = dict(
        zip(claims, np.random.default_rng(0).permutation(len(claims)) % FOLDS, strict=True)
    )
    fold = np.array([folds[row.claim.text] for row in rows])

    validated = shipped.copy()
    for number in range(FOLDS):
        train, test = scored & (fold != number), scored & (fold == number)
        validated[test] = signals[test] @ fit(signals[train], true[train], weights[train]) >= 0
    for name in sets:
        for label, passed in (("cross-validated", validated), ("as shipped", shipped)):
            marked = 1 - passed[(origin == name) & true].mean()
            let_by = passed[(origin == name) & ~true].mean()
            print(
                f"{name}, {label}: balanced accuracy {100 - 50 * (marked + let_by):.1f}; "
                f"true marked {marked:.1%}, false passed {let_by:.1%}"
            )
    *fitted, bias = fit(signals[scored], true[scored], weights[scored]).round(2).tolist()
    print(f"WEIGHTS = Signals{tuple(fitted)}\nBIAS = {bias}")


def main() -> None:
    arguments = claim_sets.arguments(__doc__).parse_args()
    report(
        {
            "WiCE": claim_sets.wice(arguments.data),
            "Factcheck": claim_sets.factcheck(arguments.data),
            "ours": claim_sets.sentences("tuning", arguments.data, arguments.docs),
        }
    )


if __name__ == "__main__":
    main()
