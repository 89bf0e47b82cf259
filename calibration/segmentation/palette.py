"""The colours in a set of samples: peaks of density with a real valley between them.

k-means would rather cut a large textured ground in two than spend a colour on a thin line.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibration.arrays import Floats
from calibration.errors import DataError

Indices = NDArray[np.intp]

MOST_COLOURS = 24
MOST_PEAKS = 100
_MOST_BINS = 1200
_FINEST_BIN = 0.5
# A peak is a colour of its own if the pass to a higher one is below this share of its height.
_VALLEY = 0.5
LEAST_SHARE = 0.001


@dataclass(frozen=True)
class Palette:
    """What to look for in the next lot: typical L*a*b* values, and the colour each belongs to."""

    centres_lab: tuple[tuple[float, float, float], ...]
    colours: tuple[int, ...]

    def __post_init__(self) -> None:
        numbered = set(self.colours) == set(range(len(set(self.colours))))
        sized = 0 < len(self.colours) == len(self.centres_lab) <= MOST_PEAKS
        if not (numbered and sized and np.isfinite(self.centres_lab).all()):
            raise DataError("The print's recipe is damaged. Split the standard again.")

    @property
    def count(self) -> int:
        return max(self.colours) + 1

    def merged(self, colours: Iterable[int]) -> "Palette":
        """These colours as one, under the lowest of their numbers; later ones move down."""
        joined = set(colours)
        numbers = [min(joined) if colour in joined else colour for colour in self.colours]
        return Palette(self.centres_lab, tuple(np.unique(numbers, return_inverse=True)[1].tolist()))


def distances(first: Floats, second: Floats) -> Floats:
    """(n, m) between (n, 3) and (m, 3)."""
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def usual_reach(samples: Floats, centres: Floats) -> Floats:
    """How far from each centre its dye's own texture goes."""
    apart = distances(samples, centres)
    nearest, offsets = apart.argmin(axis=1), apart.min(axis=1)
    reaches = np.full(len(centres), 6.0)
    for index in np.unique(nearest):
        reaches[index] = max(reaches[index], 4 * np.median(offsets[nearest == index]))
    return reaches


def find_peaks(samples: Floats, roughness: float) -> tuple[Floats, Floats]:
    """Each colour's centre and its share of the samples, the largest first."""
    points, counts, bin_width = _histogram(samples, max(_FINEST_BIN, 0.35 * roughness))
    apart = distances(points, points) / bin_width
    rows, columns = np.nonzero(apart < 3)
    density = np.bincount(rows, counts[columns] * np.exp(-0.5 * apart[rows, columns] ** 2))
    peak_of = _climb(density.astype(np.float64), apart < 2.2)
    masses = np.bincount(peak_of, counts, len(counts))
    peaks = np.argsort(-masses, kind="stable")
    peaks = peaks[: max(1, np.count_nonzero(masses >= max(LEAST_SHARE * len(samples), 12)))]
    weights = (peak_of == peaks[:, None]) * counts * density
    return weights @ points / weights.sum(axis=1, keepdims=True), masses[peaks] / len(samples)


def _histogram(samples: Floats, bin_width: float) -> tuple[Floats, Indices, float]:
    """The mean and count of the fullest bins, widened until these hold nearly every sample."""
    while True:
        keys = np.rint(samples / bin_width).astype(np.int64) @ (1, 1 << 20, 1 << 40)
        _, bin_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
        fullest = np.argsort(-counts, kind="stable")[:_MOST_BINS]
        if counts[fullest].sum() >= 0.98 * len(samples):
            sums = np.column_stack([np.bincount(bin_of, axis) for axis in samples.T])
            return (sums / counts[:, None])[fullest], counts[fullest], bin_width
        bin_width *= 1.25


def _climb(density: Floats, adjacent: NDArray[np.bool_]) -> Indices:
    """Each bin's peak, flooding from the top (after Chazal and others, 2013)."""
    peak_of = np.full(len(density), -1)
    for here in np.argsort(-density, kind="stable"):
        higher = np.flatnonzero(adjacent[here] & (peak_of >= 0))
        peak_of[here] = peak_of[higher[density[higher].argmax()]] if len(higher) else here
        meeting = sorted(set(peak_of[higher].tolist()), key=density.__getitem__)
        for lower in meeting[:-1]:
            counting_noise = 2 * np.sqrt(density[lower])
            if density[here] > min(_VALLEY * density[lower], density[lower] - counting_noise):
                peak_of[peak_of == lower] = meeting[-1]
    return peak_of


def settle(samples: Floats, centres: Floats) -> Floats:
    """Move each centre to the median of the samples nearest to it, a few times over."""
    centres = centres.copy()
    for _ in range(4):
        nearest = distances(samples, centres).argmin(axis=1)
        for index in np.unique(nearest):
            centres[index] = np.median(samples[nearest == index], axis=0)
    return centres


def split_widest(samples: Floats, centres: Floats) -> Floats:
    """One more centre, by cutting the most scattered colour across its longest axis."""
    apart = distances(samples, centres)
    nearest = apart.argmin(axis=1)
    widest = np.bincount(nearest, apart.min(axis=1) ** 2).argmax()
    members = samples[nearest == widest]
    variances, axes = np.linalg.eigh(np.cov(members.T, bias=True))
    if variances[-1] < 1e-4:
        raise DataError(f"The region shows only {len(centres)} colours. Ask for no more than that.")
    halves = members.mean(axis=0) + np.outer((-1, 1), np.sqrt(variances[-1]) * axes[:, -1])
    return settle(samples, np.vstack([np.delete(centres, widest, axis=0), halves]))


def group(centres: Floats, shares: Floats, count: int) -> Indices:
    """Number the centres from 0 to `count - 1`, joining those whose union scatters least."""
    groups = np.arange(len(centres))
    while groups.max() >= count:
        weights = (groups == np.arange(groups.max() + 1)[:, None]) * shares
        sizes = weights.sum(axis=1)
        means = weights @ centres / sizes[:, None]
        costs = distances(means, means) ** 2 * np.minimum.outer(sizes, sizes) ** 0.5
        np.fill_diagonal(costs, np.inf)
        kept, joined = sorted(np.unravel_index(costs.argmin(), costs.shape))
        groups[groups == joined] = kept
        groups[groups > joined] -= 1
    return groups
