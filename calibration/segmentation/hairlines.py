"""The colours of lines that are too fine, or too dark, to be flat anywhere across."""

import numpy as np

from calibration.arrays import Floats, Mask
from calibration.segmentation.palette import LEAST_SHARE, distances, usual_reach
from calibration.segmentation.tones import LINE_REACH_PX, ToneImage

_ALONG_PX = 3
# In tones. The middle of such a line varies this much with how it falls on the pixels.
_SPREAD, _LIGHTNESS_SPREAD = 10.0, 3.0
# Bands differ in their blur, which turns a mixture's hue by this share of the contrast.
_FRINGE = 0.4
_MOST_JUDGED = 1000


def find_hairlines(image: ToneImage, samples: Floats, centres: Floats) -> tuple[Floats, Floats]:
    """Centres that `centres` lack, and each one's share of the pixels, the largest first."""
    middles = _ridges(image, centres, np.maximum(usual_reach(samples, centres), _SPREAD))
    least = max(LEAST_SHARE * len(image.places), 12)
    found, counts = [], []
    while len(middles) >= least:
        near = distances(middles[:: 1 + len(middles) // _MOST_JUDGED], middles) < _SPREAD
        members = near[near.sum(axis=1).argmax()]
        if members.sum() < least:
            break
        found.append(np.median(middles[members], axis=0))
        counts.append(members.sum())
        middles = middles[np.linalg.norm(middles - found[-1], axis=1) > 3 * _SPREAD]
    return np.reshape(found, (-1, 3)), np.array(counts) / len(image.places)


def _ridges(image: ToneImage, centres: Floats, reaches: Floats) -> Floats:
    """Tones (n, 3) along the middles of lines that no blur of the known colours explains."""
    width, flat = image.tones.shape[2], image.tones.reshape(3, -1)
    places = image.places
    places = places[(distances(flat[:, places].T.astype(float), centres) > reaches).all(axis=1)]
    middle = flat[:, places].T.astype(float)

    def changes(step: int) -> Floats:
        both = np.array([flat.take(places + s, axis=1, mode="clip").T for s in (step, -step)])
        return np.asarray(both - middle)

    on_ridge, outwards = np.zeros(len(places), bool), np.zeros_like(middle)
    for across, along in ((1, width), (width, 1), (width + 1, width - 1), (width - 1, width + 1)):
        sides = changes(LINE_REACH_PX * across)
        contrast = np.linalg.norm(sides, axis=2).min(axis=0)
        steps = changes(across)
        # The coloured fringe of an edge is neither darker nor lighter than all that is beside it.
        lightness = np.vstack([steps, sides])[..., 0]
        here = (lightness > 0).all(axis=0) | (lightness < 0).all(axis=0)
        here &= (np.abs(sides[..., 0]) > _LIGHTNESS_SPREAD).all(axis=0)
        on_one_ground = np.linalg.norm(sides[0] - sides[1], axis=1) < 0.3 * contrast
        here |= on_one_ground & ((steps * sides).sum(axis=2) >= 0).all(axis=0)
        here &= contrast > _SPREAD
        # A speck of dust is no line.
        here &= np.linalg.norm(changes(_ALONG_PX * along), axis=2).max(axis=0) < 0.7 * contrast
        outwards[here] = sides.mean(axis=0)[here]
        on_ridge |= here
    middle, outwards = middle[on_ridge], outwards[on_ridge]
    return middle[~_is_a_blur(middle, middle + outwards, centres)]


def _is_a_blur(middles: Floats, beside: Floats, centres: Floats) -> Mask:
    """A hairline in one of the print's own colours lies between that colour and its ground."""
    paths, seen = centres[:, None] - beside, middles - beside
    lengths = np.linalg.norm(paths, axis=2).clip(1e-3)
    way = ((seen * paths).sum(axis=2) / lengths**2).clip(0, 1)
    misses = np.linalg.norm(way[..., None] * paths - seen, axis=2)
    beyond = np.abs(seen[:, 0] - paths[..., 0] / 2) - np.abs(paths[..., 0] / 2)
    near = misses < np.maximum(_SPREAD, _FRINGE * lengths)
    return np.asarray((near & (beyond < _LIGHTNESS_SPREAD)).any(axis=0))
