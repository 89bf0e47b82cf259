"""Mask what is not the dyed fibre itself on yarn, lace and pile."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import cv2
import numpy as np

from calibration.arrays import Floats, Mask, Pixels
from calibration.errors import DataError
from calibration.segmentation.labelling import NO_COLOUR, Bytes, find_cores, label_pixels
from calibration.segmentation.palette import distances, find_peaks
from calibration.segmentation.prints import MARGIN_MM
from calibration.segmentation.tones import ToneImage, tones_to_lab

# In tones. Lightness counts for little when deciding whether two peaks are the same material.
_SHADE_BLIND = np.array([0.35, 1.0, 1.0])
_CONTRASTING = 4.0
_MOST_PEAKS = 30
_NEUTRAL = 7.0
# Fibres are this much rougher than a card.
_ROUGHER = 2.5
# Less than this from the usual lightness is weave, however even the rest is: about 10 % of light.
_LEAST_OUTLIER = 1.0
_GLINT_MM = 1.5
# The share of a card's light that is left in a shadow wide enough to make a colour of its own.
_DEEPEST_SHADOW = 0.75


class PixelKind(IntEnum):
    OUTSIDE = 0
    SAMPLE = 1
    BACKGROUND = 2  # and holes
    EDGE = 3
    SHADOW = 4
    GLINT = 5


@dataclass(frozen=True)
class SampleMask:
    kinds: Bytes  # a `PixelKind` for each pixel
    strands: Mask  # their middles, whatever their colour
    card_lab: tuple[float, float, float] | None
    certain: bool  # whether it is known which material is the card

    @property
    def mask(self) -> Mask:
        """The pixels to measure."""
        return np.asarray(self.kinds == PixelKind.SAMPLE.value)

    @property
    def shares(self) -> dict[PixelKind, float]:
        counts = {kind: np.count_nonzero(self.kinds == kind.value) for kind in PixelKind if kind}
        return {kind: float(count / sum(counts.values())) for kind, count in counts.items()}


def mask_sample(
    lab: Pixels,
    px_per_mm: float,
    mask: Mask | None = None,
    card: tuple[float, float, float] | Literal["lighter", "darker", "none"] | None = None,
    same_delta_e: float = 5.0,
) -> SampleMask:
    """Find the lit cores of the strands in an L*a*b* image (height, width, 3).

    `card` is its colour, which of the two it is, or none. Else the picture must show it.
    """
    image = ToneImage.of(lab, px_per_mm, mask)
    samples, roughness = image.even_samples()
    peaks, shares = (found[:_MOST_PEAKS] for found in find_peaks(samples, roughness))
    apart = distances(peaks * _SHADE_BLIND, peaks * _SHADE_BLIND)
    contrasting, labs = (apart > _CONTRASTING) & (shares > 0.02), tones_to_lab(peaks)
    both, certain = [0, *np.flatnonzero(contrasting[0])[:1]], True
    if (
        isinstance(card, tuple)
        and (known := np.linalg.norm(labs - card, axis=1) < same_delta_e).any()
    ):
        if not (yarns := contrasting[known.argmax()]).any():
            raise DataError("Only the card is in view. Wind the yarn on it, and measure again.")
        both = [yarns.argmax(), known.argmax()]
    elif card == "none":
        both = [0]
    elif len(both) == 2:
        if isinstance(card, str):
            first_is_card = (labs[0, 0] > labs[both[1], 0]) == (card == "lighter")
        else:
            first_is_card, certain = _first_is_card(image, samples, peaks[both])
        both = both[::-1] if first_is_card else both
    # A third colour is no shade of the card, so it belongs to the sample.
    third = (apart[both] > _CONTRASTING).all(axis=0)
    if len(both) == 2:
        light = ((labs[:, 0] + 16) / (labs[both[1], 0] + 16)) ** 3
        third |= (apart[both[0]] > _CONTRASTING) & ((light < _DEEPEST_SHADOW) | (light > 1.3))
    others = np.flatnonzero(third)
    colours = np.array([*range(len(both)), *[0] * len(others)])
    materials, strays = label_pixels(image, samples, peaks[[*both, *others]], colours)
    margin_px = max(MARGIN_MM * image.px_per_mm, 3)
    cores, _, _ = find_cores(materials, strays, margin_px)
    if not (cores == 0).any():
        raise DataError("The strands are too thin to measure. Wind them closely on a card.")
    lightness = image.tones[0]
    low, usual, high = np.quantile(lightness[cores == 0], (0.25, 0.5, 0.75))
    # Shadows widen the lower half, so the upper half tells what the texture alone does.
    reach = max(4.5 * min(high - usual, usual - low), _LEAST_OUTLIER)
    # On a pale fibre a glint adds little light, and shows as a loss of colour instead.
    chroma = np.hypot(image.tones[1], image.tones[2])
    usual_chroma, high_chroma = np.quantile(chroma[cores == 0], (0.5, 0.75))
    paler = chroma < usual_chroma - max(4.5 * (high_chroma - usual_chroma), _LEAST_OUTLIER)
    glints = (materials == 0) & ((lightness > usual + reach) | (paler & (lightness > usual)))
    near_glints = cv2.dilate(glints.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    kinds = np.full(cores.shape, PixelKind.EDGE, np.uint8)
    for kind, chosen in (
        (PixelKind.SAMPLE, (cores == 0) & ~near_glints),
        (PixelKind.SHADOW, lightness < usual - reach),
        (PixelKind.GLINT, glints & ~_near_background(materials)),
        (PixelKind.BACKGROUND, materials == 1),
        (PixelKind.OUTSIDE, materials == NO_COLOUR),
    ):
        np.copyto(kinds, kind.value, where=chosen)
    middles = np.asarray(find_cores(materials, np.zeros_like(strays), margin_px)[0] == 0)
    # A glint has plain fibre close by. A paler length of yarn has not.
    nearby = np.ones((2 * round(_GLINT_MM * image.px_per_mm) + 1,) * 2, np.uint8)
    above = lightness - cv2.erode(np.where(middles, lightness, np.float32(1e3)), nearby)
    middles &= cv2.dilate((glints & (above > 2 * reach)).view(np.uint8), np.ones((3, 3))) == 0
    card_lab = tuple(tones_to_lab(peaks[both[1:]])[0].tolist()) if len(both) == 2 else None
    strands = image.enlarged(middles.view(np.uint8), 0).view(np.bool_)
    return SampleMask(image.enlarged(kinds, PixelKind.OUTSIDE), strands, card_lab, certain)


def _near_background(materials: Bytes) -> Mask:
    background = np.asarray(materials == 1).view(np.uint8)
    return np.asarray(cv2.dilate(background, np.ones((5, 5), np.uint8)) > 0)


def _first_is_card(image: ToneImage, samples: Floats, both: Floats) -> tuple[bool, bool]:
    """And whether that is certain: a card is smooth, and has no more colour than the yarn."""
    materials, strays = label_pixels(image, samples, both, np.arange(2))
    cores = [find_cores(materials, strays, 3)[0] == index for index in (0, 1)]
    # Along the strands, where their round profile does not show.
    steps = [
        abs(np.roll(image.tones[0], way, (0, 1)) - image.tones[0])
        for way in ((0, 2), (2, 0), (2, 2), (2, -2))
    ]
    rough = [
        min(np.median(step[core]) for step in steps) + 0.02 if core.any() else np.nan
        for core in cores
    ]
    chroma = np.hypot(both[:, 1], both[:, 2]).clip(_NEUTRAL)
    # A card shows between all the strands. A label lies in one place.
    spans = [math.prod(cv2.boundingRect(core.view(np.uint8))[2:]) for core in cores]
    for card, yarn in ((0, 1), (1, 0)):
        if rough[yarn] > _ROUGHER * rough[card]:
            return card == 0, bool(chroma[card] <= chroma[yarn] and spans[card] > 0.7 * spans[yarn])
    return bool(chroma[0] < chroma[1]), False
