"""Which of several means is the highest, under Beta laws or normal ones."""

from typing import NamedTuple

import numpy as np

_STEPS = np.array([0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48])
_DEEP_TAIL = 600  # log-odds beyond which the mean itself underflows


class Best(NamedTuple):
    chances: np.ndarray  # [arm]: of having the highest mean
    mean: float  # the expectation of that mean


def best_of(priors: np.ndarray) -> Best:
    """The integrals run over log-odds, where no Beta has a pole, on panels cut to its width."""
    from scipy import special

    alpha, beta = priors.T[..., None]
    centre, steps = np.log((alpha + 1) / (beta + 1)), np.concatenate([-_STEPS, [0], _STEPS])
    widths = [
        np.sqrt(special.polygamma(1, alpha + more) + special.polygamma(1, beta + more))
        for more in (0, 1)
    ]
    edges: np.ndarray = np.unique([centre + width * steps for width in widths])
    nodes, weights = special.roots_sh_legendre(12)
    x: np.ndarray = (edges[:-1, None] + np.outer(np.diff(edges), nodes)).ravel()

    log_density = alpha * special.log_expit(x) + beta * special.log_expit(-x)
    mass = np.exp(log_density - log_density.max(axis=1, keepdims=True))
    mass *= np.outer(np.diff(edges), weights).ravel()
    mass /= mass.sum(axis=1, keepdims=True)

    near, far = np.where(x < 0, [alpha, beta], [beta, alpha])
    tail = special.betainc(near, far, special.expit(-np.minimum(np.abs(x), _DEEP_TAIL)))
    tail *= np.exp(-near * np.maximum(abs(x) - _DEEP_TAIL, 0))
    cdfs = np.where(x < 0, tail, 1 - tail)
    wins = np.array([row * np.delete(cdfs, arm, 0).prod(axis=0) for arm, row in enumerate(mass)])
    wins /= wins.sum()
    return Best(wins.sum(axis=1), float((wins * special.expit(x)).sum()))


def best_of_normals(means: np.ndarray, deviations: np.ndarray) -> Best:
    """The panels are cut to each law's width, since a narrow one is a step to the others."""
    from scipy import special

    top = means.max()
    centres = (means - top)[:, None]  # so that a large common part costs no digits
    widths = np.maximum(deviations[:, None], 1e-11 * abs(centres))  # or its panels would be empty
    near = _STEPS[_STEPS <= 8]
    edges = np.unique(centres + widths * np.concatenate([-near, [0], near]))
    nodes, weights = special.roots_sh_legendre(12)
    x = (edges[:-1, None] + np.outer(np.diff(edges), nodes)).ravel()

    standard = (x - centres) / widths
    mass = np.exp(-(standard**2) / 2) * np.outer(np.diff(edges), weights).ravel()
    mass /= mass.sum(axis=1, keepdims=True)
    log_cdfs = special.log_ndtr(np.maximum(standard, -40))
    wins = mass * np.exp(log_cdfs.sum(axis=0) - log_cdfs)
    wins /= wins.sum()
    return Best(wins.sum(axis=1), float(top + (wins * x).sum()))
