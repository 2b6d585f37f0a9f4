"""Train the networks that week 10's explorers show, with the lesson's own functions.

Run `nice python solutions/train_autoencoders.py`. It rewrites datasets/autoencoders.npz. Another machine
may reach other networks, so afterwards read the lesson's prose against its explorers again.
"""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
from sklearn.decomposition import PCA

from grader.authoring.lesson import read_lesson, run_definitions
from mlcourse import data
from mlcourse.explore.autoencoders import BETAS, CODE_SIZES, SHOWN, TRAINED, VALIDATION
from mlcourse.plain import Array

Layers = list[tuple[Array, Array]]

HIDDEN = [128, 64]
SAMPLES = 15

lesson = SimpleNamespace(**run_definitions(read_lesson(Path(__file__).parent / "week10-autoencoders")))
images = data.fashion().images.reshape(-1, 784)
X_train, X_val = images[: VALIDATION.start], images[VALIDATION]


def trained(k: int, beta: float | None = None) -> tuple[Array, Layers]:
    """The encoder's output for the validation images, and the decoder. A VAE, if given a KL weight."""
    plain = beta is None
    gradients = lesson.autoencoder_gradients if plain else lesson.with_fresh_noise(k, beta)
    encoder_widths, decoder_widths = [784, *HIDDEN, k if plain else 2 * k], [k, *HIDDEN[::-1], 784]
    encoder, decoder = lesson.train(gradients, encoder_widths, decoder_widths, X_train)
    return lesson.forward(encoder, X_val)[-1], decoder


def plane(codes: Array, decoder: Layers) -> dict[str, Array]:
    weights = {f"{kind}{i}": w for i, layer in enumerate(decoder) for kind, w in zip("Wb", layer)}
    return {"codes": codes, **weights}


def by_code_size() -> dict[str, Array]:
    stored, errors, pictures = {}, [], []
    for k in CODE_SIZES:
        codes, decoder = trained(k)
        pca = PCA(k, random_state=0).fit(X_train)
        rebuilt = pca.inverse_transform(pca.transform(X_val)), lesson.forward(decoder, codes)[-1]
        errors.append([lesson.reconstruction_loss(X_val, X_hat)[0] for X_hat in rebuilt])
        pictures.append([X_hat[SHOWN] for X_hat in rebuilt])
        if k == 2:
            stored = plane(codes, decoder)
    return stored | {"size_errors": np.array(errors), "size_pictures": np.array(pictures)}


def by_kl_weight() -> dict[str, Array]:
    rng = np.random.default_rng(0)
    from_prior, noise = rng.normal(size=(SAMPLES, 2)), rng.normal(size=(len(X_val), 2))
    clouds, samples, terms = [], [], []
    for beta in BETAS:
        cloud, decoder = trained(2, beta)
        mu, log_var = np.hsplit(cloud, 2)
        X_hat = lesson.forward(decoder, lesson.reparameterise(mu, log_var, noise))[-1]
        terms.append(
            [lesson.reconstruction_loss(X_val, X_hat)[0], lesson.kl_to_standard_normal(mu, log_var).mean()]
        )
        clouds.append([mu, np.exp(log_var / 2)])
        samples.append(lesson.forward(decoder, from_prior)[-1])
    return {"beta_clouds": np.array(clouds), "beta_samples": np.array(samples), "beta_terms": np.array(terms)}


if __name__ == "__main__":
    arrays = {name: array.astype(np.float16) for name, array in (by_code_size() | by_kl_weight()).items()}
    np.savez_compressed(TRAINED, allow_pickle=False, **arrays)
