"""What an exported cube or an archive says of its booth, so that it is judged as it was there."""

import math
import zlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import ValidationError

from calibration.arrays import Mask
from calibration.corrections.blocks import Box
from calibration.pixels.shrinking import reduced
from mis_app.analysis.field import Field
from mis_app.errors import InputError
from mis_app.formats.stored import from_tree, stored_tree
from mis_app.records.causes import Cause
from mis_app.records.pixel_mask import PixelMask
from mis_app.records.spectra import UNKNOWN_CONDITIONS, Conditions
from mis_app.records.spectral_image import WHOLE_FRAME, SpectralImage

Labels = Mapping[str, str]
_SCALE, _AREA, _FLOOR = "mm per pixel", "sample area", "bare floor"
_CLIPPED, _WITHHELD, _TAIL, _BLUR = "clipped", "no verdicts", "blur tail", "blur px"


def labels_of(image: SpectralImage, conditions: Conditions, withheld: Cause | None) -> Labels:
    floor = None if image.floor is None else Field(image).floor
    blurs = sorted(zip(image.centres_nm.tolist(), image.blur_px, strict=False))
    labels = {
        _SCALE: image.mm_per_px and f"{image.mm_per_px:.6g}",
        _AREA: image.sample_area != WHOLE_FRAME and " ".join(map(str, image.sample_area)),
        _FLOOR: floor is not None and _as_text(floor),
        _CLIPPED: image.clipped is not None and _as_text(image.clipped),
        _TAIL: image.blur_tail and f"{image.blur_tail:.4g}",
        _BLUR: " ".join(f"{nm:g}:{px:.3g}" for nm, px in blurs),
        _WITHHELD: withheld and str(withheld),
    } | stored_tree(Conditions, conditions, mode="json")
    return {key: text for key, text in labels.items() if text}


def is_from_a_booth(labels: Labels) -> bool:
    return _SCALE in labels and "model" in labels


def labelled_conditions(labels: Labels) -> Conditions:
    keys = stored_tree(Conditions, UNKNOWN_CONDITIONS)
    try:
        return from_tree(Conditions, {key: labels.get(key) for key in keys})
    except ValidationError:
        return Conditions(instrument=labels.get("instrument"))


def labelled_withheld(labels: Labels) -> Cause | None:
    return Cause.of(labels[_WITHHELD]) if _WITHHELD in labels else None


def labelled_image(image: SpectralImage, labels: Labels, binning: int) -> SpectralImage:
    """`image` is in blocks of `binning` of the file's pixels."""
    try:
        if _SCALE in labels and 0 < (scale := float(labels[_SCALE])) < math.inf:
            image = replace(image, mm_per_px=binning * scale)
        if _TAIL in labels and 0 < (tail := float(labels[_TAIL])) < 1:
            image = replace(image, blur_tail=tail)
        if _BLUR in labels:
            nm, px = np.array([each.split(":") for each in labels[_BLUR].split()], float).T
            if not (np.isfinite([nm, px]).all() and (px > 0).all()):
                raise ValueError("a blur must be above zero")
            blur_px = np.interp(image.centres_nm, nm, px) / binning
            image = replace(image, blur_px=tuple(blur_px.tolist()))
        if _AREA in labels:
            image = replace(image, sample_area=Box(*map(float, labels[_AREA].split())))
            image.sample_area.slices(image.shape)
        elif is_from_a_booth(labels):
            image = replace(image, shows_strip=True)
        most_pixels = math.prod(binning * (side + 1) for side in image.shape)
        if _FLOOR in labels:
            image = replace(image, bare_floor=_from_text(labels[_FLOOR], most_pixels))
        if _CLIPPED in labels:
            marked = _from_text(labels[_CLIPPED], most_pixels).astype(np.float32)
            clipped = reduced(marked, binning).reshape(image.shape) > 0
            image = replace(image, clipped=clipped | (image.clipped is not None and image.clipped))
    except (ValueError, TypeError, OverflowError, zlib.error) as error:
        raise InputError(
            "what it says of its booth is damaged, or is for another size. Export it again."
        ) from error
    return image


def _as_text(mask: Mask) -> str:
    packed = PixelMask.of(slice(0, None), slice(0, None), mask)
    return f"{packed.height} {packed.width} {packed.bits}"


def _from_text(text: str, most_pixels: int) -> Mask:
    height, width, bits = text.split()
    if not 0 < int(height) * int(width) <= most_pixels:
        raise ValueError("the mask is larger than its image")
    return PixelMask(top=0, left=0, height=int(height), width=int(width), bits=bits).pixels()[2]
