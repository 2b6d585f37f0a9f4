"""Week 7's recommenders against Surprise's, on the lesson's split of MovieLens.

Surprise is no dependency of the course, so give it an environment of its own. From the project's root:

    python -m venv /tmp/surprise
    /tmp/surprise/bin/pip install -e . scikit-surprise==1.1.5
    /tmp/surprise/bin/python benchmarks/recommenders.py

Both sides follow one procedure: fit to the training ratings, choose settings on the validation ratings,
refit to both, and predict the test ratings once. Ours are the lesson's reference solutions. One of them
reads the films' genres and years, which Surprise cannot, so the stack is also shown without it. The run takes
several minutes and a few GB, for Surprise's item similarities. It fails unless the stacked ensemble beats
Surprise's best single model by MARGIN.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import surprise
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import ParameterGrid

from grader.authoring.lesson import read_lesson, run_definitions
from mlcourse.explore._factors_data import Ratings, joined, split

LESSON = Path(__file__).resolve().parents[1] / "solutions" / "week07-latent-factors"
MARGIN = 0.010  # stars of RMSE


class Result(NamedTuple):
    model: str
    validation: float
    test: float
    settings: str = ""


def biases(**options: float) -> Any:
    return surprise.BaselineOnly(options, verbose=False)


def neighbours(user_based: bool, k: int = 40, shrinkage: int = 100, **bias_options: float) -> Any:
    similarity = {"name": "pearson_baseline", "user_based": user_based, "shrinkage": shrinkage}
    return surprise.KNNBaseline(k, sim_options=similarity, bsl_options=bias_options, verbose=False)


SVD = partial(surprise.SVD, random_state=0)
SVDPP = partial(surprise.SVDpp, random_state=0, cache_ratings=True)
LIGHT_DAMPING: dict[str, list[float]] = {"reg_u": [5], "reg_i": [3]}

# Each model with the settings to try. An empty grid stands for Surprise's defaults.
CANDIDATES: dict[str, tuple[Callable[..., Any], Any]] = {
    "biases": (biases, {}),
    "biases, tuned": (biases, {"reg_u": [2, 5, 15], "reg_i": [2, 3, 5, 10]}),
    "SVD": (SVD, {}),
    "SVD, tuned": (
        SVD,
        {
            "n_factors": [150, 500],
            "n_epochs": [25, 40],
            "lr_all": [0.01],
            "reg_all": [0.02, 0.04, 0.06, 0.1],
            "init_std_dev": [0.01],
        },
    ),
    "SVD++": (SVDPP, {}),
    "SVD++, tuned": (partial(SVDPP, lr_all=0.01, init_std_dev=0.02), {"reg_all": [0.03, 0.06]}),
    "user kNN, tuned": (partial(neighbours, True), {"k": [20, 40, 80], **LIGHT_DAMPING}),
    "item kNN": (partial(neighbours, False), {}),
    "item kNN, tuned": (
        partial(neighbours, False),
        {"k": [50, 100], "shrinkage": [300, 1000], **LIGHT_DAMPING},
    ),
}


def error_of(model: Any, known: Ratings, asked: Ratings) -> float:
    ratings = surprise.Dataset.load_from_df(
        pd.DataFrame(known._asdict()), surprise.Reader(rating_scale=(0.5, 5))
    )
    model.fit(ratings.build_full_trainset())
    predicted = [
        model.predict(user, item).est for user, item in zip(asked.users.tolist(), asked.items.tolist())
    ]
    return float(root_mean_squared_error(asked.stars, predicted))


def surprise_results() -> Iterator[Result]:
    train, validation, test, _ = split()
    both = joined(train, validation)
    for name, (make, grid) in CANDIDATES.items():
        tried = [
            (error_of(make(**settings), train, validation), settings) for settings in ParameterGrid(grid)
        ]
        lowest, best = min(tried, key=lambda trial: trial[0])
        settings = ", ".join(f"{key}={value}" for key, value in best.items())
        yield Result(f"Surprise: {name}", lowest, error_of(make(**best), both, test), settings)


def our_results() -> Iterator[Result]:
    lesson = run_definitions(read_lesson(LESSON))
    train, validation, test, films = split()
    P_val = lesson["members"](train, validation, films)
    P_test = lesson["members"](joined(train, validation), test, films)

    def result(name: str, predict: Callable[[pd.DataFrame], Any]) -> Result:
        parts = (validation, P_val), (test, P_test)
        return Result(f"week 7: {name}", *(lesson["rmse"](part.stars, predict(P)) for part, P in parts))

    def stacked(models: pd.Index) -> Callable[[pd.DataFrame], Any]:
        return lambda P: lesson["stack"](P_val[models].to_numpy(), validation.stars, P[models].to_numpy())

    yield from (result(name, itemgetter(name)) for name in P_val)
    yield result("average", lambda P: P.drop(columns="biases").mean(axis=1))
    yield result("stacked, without features", stacked(P_val.columns.drop("features")))
    yield result("stacked", stacked(P_val.columns))


def shown(results: Iterator[Result]) -> dict[str, float]:
    """Print each result as it comes, and return the test errors."""
    errors = {}
    for model, validation, errors[model], settings in results:
        print(f"{model:<40} {validation:10.4f} {errors[model]:7.4f}  {settings}", flush=True)
    return errors


def main() -> None:
    print(f"{'RMSE in stars':<40} validation    test")
    ours, theirs = shown(our_results()), shown(surprise_results())
    rival = min(theirs, key=lambda model: theirs[model])
    lead = theirs[rival] - ours["week 7: stacked"]
    print(
        f"\nThe stacked ensemble is {lead:.4f} below the best single model ({rival}); the goal is {MARGIN}."
    )
    sys.exit(0 if lead >= MARGIN else 1)


if __name__ == "__main__":
    main()
