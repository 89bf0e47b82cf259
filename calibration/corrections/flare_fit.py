"""Measure flare from what targets add to the empty booth around them.

A thick tile also shades the floor, by far more than its flare lights it. But a shadow has the
floor's colour and flare has the tile's, so each point may have any shadow, and the flare is read
from what no shadow could explain. That takes a coloured tile. The black trap has no shadow at all.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from calibration.arrays import Floats, Mask, Pixels
from calibration.corrections.blocks import Box, despeckled
from calibration.corrections.flare import (
    HALO_WIDTHS,
    Flare,
    GhostShape,
    resized,
    tail_spread,
    wide_spreads,
)

_SHARED_TERMS = len(HALO_WIDTHS) + 1
_ON_TARGET = 0.05
LARGEST_TILE = 0.6
"""Of the picture."""
_NOISE = 0.002
"""Of a point, relative to its level and this pedestal."""
_PEDESTAL = 0.03
_MOST_POINTS = 4000
# The tail mostly hides in the blur of an edge. But scatter puts about as much light into each
# doubling of the distance, so it is fitted together with the two halos beyond it, the first
# of which is too uncertain to stand alone.
_TAIL_WITH_HALOS = np.array([2.0, 1.0, 1.0])
_FAINTEST_TAIL = 0.002
"""A lens with no tail at all can be fitted with over half of this."""
# The flare on the strip is taken for light, which leaves each band's level a little open.
_LEVEL_DOUBT, _TILT_DOUBT = 0.03, 0.003
_USUAL_SHARE = 0.02
# The ghost's shape is found in steps, each of which moves it by about its blur at most.
_MOST_SHAPES, _SETTLED = 12, 0.0005
_GHOST_BLURS = 0.005, 0.05
_FAINTEST_GHOST = 0.0005
"""A fainter one has no edge to go by, and does no harm."""


def beside_white(blocks: Pixels, strip: Box) -> Pixels:
    """Bands x rows x columns, with the strip at 1 in each band."""
    on_strip = np.median(blocks[:, *strip.slices(blocks.shape)], axis=(1, 2), keepdims=True)
    return np.asarray(blocks / np.maximum(on_strip, 1e-6), np.float32)


def target_in(empty: Pixels, placed: Pixels) -> Mask:
    """Where something lighter than the floor has been put. Both are `beside_white`."""
    return np.asarray(despeckled((placed - empty).max(axis=0)) > _ON_TARGET)


class _Placement:
    """The points of the floor around one target, in units of their noise."""

    def __init__(self, empty: Pixels, placed: Pixels, trap: Box) -> None:
        count, rows, columns = empty.shape
        target = target_in(empty, placed)
        # A board's ghost ends where the picture does, and what lies beyond that is not known.
        self._shows_shape = target.mean() < LARGEST_TILE
        away = cv2.distanceTransform((~target).astype(np.uint8), cv2.DIST_L2, 5)
        before, after = (np.array([despeckled(band) for band in each]) for each in (empty, placed))
        lightest = before.max(axis=0)
        edges = cv2.morphologyEx(lightest, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        usable = (away > 2.5) & (edges < 0.15 * lightest + 0.003) & (lightest < 0.6)
        shadow = 0.003 + 0.3 * np.exp(-away / (0.15 * columns))
        shadow[trap.slices(shadow.shape)] = 0
        # All the points near the target, where the narrow halos show, and a share of the others.
        step = 1 + np.count_nonzero(usable) // _MOST_POINTS
        is_sampled = np.arange(away.size).reshape(away.shape) % step == 0
        usable &= (away < 6) | (shadow == 0) | is_sampled

        floor = before[:, usable].T
        self._added, self._usable = placed - empty, usable
        self._noise = _NOISE * (floor + _PEDESTAL)
        self._shading = floor / self._noise * shadow[usable][:, None]
        across = (np.nonzero(usable)[1] / columns).astype(np.float32)
        self._fixed = np.empty((len(floor), count, _SHARED_TERMS + 3), np.float32)
        for band, added in enumerate(self._added):
            wide = [resized(term, (rows, columns))[usable] for term in wide_spreads(added)]
            tail = _TAIL_WITH_HALOS @ [tail_spread(added)[usable], *wide[1:3]]
            seen, level = (after[band] - before[band])[usable], floor[:, band]
            self._fixed[:, band] = np.c_[wide[0], *wide[2:], tail, seen, level * across, level]

    def normal_equations(self, shape: GhostShape, strengths: Floats) -> Floats:
        """Of the shared terms, the observation, the changes of the ghost's shape and each band's
        ghost, with all else projected out. The changes are those of ghosts of these strengths."""
        count, _, columns = self._added.shape
        ghosts = np.array([shape.spread(added) for added in self._added])
        down, right = np.gradient(ghosts, axis=(1, 2))
        wider = np.array([cv2.Laplacian(ghost, -1) for ghost in ghosts]) * shape.blur * columns
        changes = np.stack([-right, -down, wider], -1)[:, self._usable].swapaxes(0, 1)
        changes *= columns * strengths[:, None] * self._shows_shape
        shared = np.dstack([self._fixed[..., :-2], changes])
        own = np.dstack([ghosts[:, self._usable].T, self._fixed[..., -2:]])
        terms = np.dstack([shared, own]) / self._noise[..., None]

        # Each band has its own column for each of the last three terms.
        first = shared.shape[2]
        size = first + 3 * count
        normal, shaded = np.zeros((size, size)), np.zeros((len(terms), size))
        for band in range(count):
            places = np.r_[:first, first + band : size : count]
            normal[np.ix_(places, places)] += terms[:, band].T @ terms[:, band]
            shaded[:, places] += self._shading[:, [band]] * terms[:, band]
        shaded /= np.sqrt(1 + (self._shading.astype(float) ** 2).sum(axis=1))[:, None]
        normal -= shaded.T @ shaded
        kept = first + count
        cross = normal[kept:, :kept]
        levels = normal[kept:, kept:] + np.diag(np.repeat([_TILT_DOUBT, _LEVEL_DOUBT], count) ** -2)
        return np.asarray(normal[:kept, :kept] - cross.T @ np.linalg.solve(levels, cross))


def _shares(square: Floats, observed: Floats) -> Floats:
    """None of them negative, and no tail unless it is clear."""
    from scipy.optimize import nnls

    root = np.linalg.cholesky(square + np.eye(len(square)) / _USUAL_SHARE**2)
    terms, wanted = root.T.copy(), np.linalg.solve(root, observed)
    if nnls(terms, wanted)[0][_SHARED_TERMS - 1] < _FAINTEST_TAIL:
        terms[:, _SHARED_TERMS - 1] = 0
    return np.asarray(nnls(terms, wanted)[0])


def fit_flare(empty: Pixels, placements: Sequence[Pixels], trap: Box) -> Flare:
    """From block means, `beside_white`. The floor need not be black, nor its reflectance known."""
    seen = [_Placement(empty, each, trap) for each in placements]
    changes = np.arange(3) + _SHARED_TERMS + 1
    linear = np.r_[:_SHARED_TERMS, changes[-1] + 1 + np.arange(len(empty))]
    shape, ghosts = GhostShape(), np.zeros(len(empty))
    for attempt in range(_MOST_SHAPES):
        normal = np.sum([each.normal_equations(shape, ghosts) for each in seen], axis=0)
        shares = _shares(normal[np.ix_(linear, linear)], normal[linear, _SHARED_TERMS])
        ghosts, free = shares[_SHARED_TERMS:], np.r_[linear[shares > 0], changes]
        left = normal[free, _SHARED_TERMS] - normal[np.ix_(free, linear)] @ shares
        square = normal[np.ix_(free, free)] + np.eye(len(free)) / _USUAL_SHARE**2
        right, down, wider = step = np.linalg.solve(square, left)[-3:].tolist()
        is_settled = attempt and max(map(abs, step)) < _SETTLED
        if is_settled or ghosts.mean() < _FAINTEST_GHOST or attempt == _MOST_SHAPES - 1:
            break
        blur = float(np.clip(shape.blur + wider, *_GHOST_BLURS))
        shape = GhostShape(shape.right + right, shape.down + down, blur)
    veil, second, *wide, with_tail = shares[:_SHARED_TERMS].tolist()
    tail, first, more = (with_tail * _TAIL_WITH_HALOS).tolist()
    return Flare(veil, (first, second + more, *wide), tail, tuple(ghosts.tolist()), shape)


def left_in_trap(flare: Flare, empty: Pixels, placed: Pixels, trap: Box) -> float:
    """What a target adds to the trap and the flare does not explain, as a share of white."""
    left = np.array([added - flare.of(added, band) for band, added in enumerate(placed - empty)])
    return float(np.median(left[:, *trap.slices(left.shape)]))
