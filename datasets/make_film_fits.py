"""Make film_fits.npz: the fitted models that week 7's explorers show, which take too long to fit on the spot.

From the project's root, in its environment: `python datasets/make_film_fits.py`. The models come from the
lesson's own reference solutions and settings, so run it again after changing those.
"""

from pathlib import Path
from types import SimpleNamespace

import numpy as np

from grader.authoring.lesson import read_lesson, run_definitions
from mlcourse.explore._factors_data import FITS_FILE, WELL_KNOWN, Fits, split

LESSON = Path(__file__).resolve().parents[1] / "solutions" / "week07-latent-factors"
KS = np.array([1, 2, 5, 15, 40])
LAMS = np.arange(1, 16) / 50


def fit_all(lesson: SimpleNamespace) -> Fits:
    train, validation, _, films = split()
    residuals, base = lesson.baseline(train, validation)

    def errors(U: np.ndarray, V: np.ndarray) -> list[float]:
        parts = (train, train.stars - residuals), (validation, base)
        return [lesson.rmse(part.stars, start + lesson.corrections(U, V, part)) for part, start in parts]

    mu, _, film_biases = lesson.fit_biases(*train, lesson.SHAPE, lesson.DAMPING)
    known = np.flatnonzero(np.bincount(train.items) >= WELL_KNOWN)
    predictions = lesson.members(train, validation, films)
    return Fits(
        ks=KS,
        lams=LAMS,
        errors=np.array([[errors(*lesson.factorise(train, residuals, k, lam)) for lam in LAMS] for k in KS]),
        bias_errors=np.array(errors(*(np.zeros((count, 1)) for count in lesson.SHAPE))),
        known=known,
        base=mu + film_biases[known],
        factors=lesson.factorise(train, residuals)[1][known].astype(np.float32),
        lam=np.array(lesson.LAM),
        damping=np.array(lesson.DAMPING),
        models=np.array(predictions.columns, dtype=str),
        predictions=predictions.to_numpy(np.float32),
    )


if __name__ == "__main__":
    fitted = fit_all(SimpleNamespace(**run_definitions(read_lesson(LESSON))))
    np.savez_compressed(FITS_FILE, **fitted._asdict())
