"""The sample area at a few pixels to the millimetre: its even zones, the floor and any backing.

Nothing here knows the standard, so what counts as sample cannot depend on what would pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from calibration.arrays import Floats, Mask, Pixels
from calibration.colorimetry import to_lab
from calibration.colorimetry.render import render
from calibration.errors import DataError
from calibration.pixels.regions import UNLABELLED, Labels, Region
from calibration.pixels.thumbnail import over_channels
from mis_app.analysis.evenness import Extents
from mis_app.analysis.floor import PEDESTAL, Floor, Surface, light_of, reduction, tones_of
from mis_app.analysis.reconstruction import interpolation
from mis_app.records.coverage import FieldCoverage
from mis_app.records.judgement import Lab
from mis_app.records.pixel_mask import PixelMask
from mis_app.records.spectral_image import SpectralImage

_EDGE_STEP = 0.06
_LEAST_DEPTH_PX = 4
# A sample's outermost millimetre is blurred with what it lies on.
MARGIN_PX = 3
# Floor or backing may differ from itself by this share, and beside the sample by the next two:
# light scatters onto it, and a thick sample shades it.
_ALIKE, _GLOW, _SHADOW = 0.12, 0.03, 0.4
_BESIDE_PX = 7
_OVERSHOOT = 0.01
"""The share of a sample's light that the flare's correction may take off the ground beside it."""
_EMPTY = (
    "The booth looks empty. Put the sample in and measure again. If the sample looks just like "
    "the floor, draw a region on it."
)


@dataclass(frozen=True, eq=False)
class Zone:
    """An area with no edge in it. It stops 5 pixels short of each."""

    number: int
    area_px: int
    tone: Floats
    hull: NDArray[np.int32]
    is_floor: bool
    at_edge: bool

    def surrounds(self, other: "Zone") -> bool:
        middle = other.hull[:, 0].mean(axis=0).tolist()
        larger = cv2.contourArea(other.hull) < cv2.contourArea(self.hull)
        return larger and cv2.pointPolygonTest(self.hull, middle, False) > 0


class Field:
    def __init__(self, image: SpectralImage) -> None:
        self.image, self._factor = image, reduction(image)
        self.px_per_mm = image.rough_px_per_mm / self._factor
        rows, columns = image.sample_area.slices(image.shape)
        self._corner = np.array([columns.start, rows.start])
        self.tones = tones_of(image.bands[:, rows, columns], self._factor)
        self.shape = height, width = self.tones.shape[0], self.tones.shape[1]
        self.rows = slice(rows.start, rows.start + height * self._factor)
        self.columns = slice(columns.start, columns.start + width * self._factor)
        self._seen = Surface(self.tones)
        self._bare, smooth = Floor(image, self._seen), self._seen.tones
        steps = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, _square(2))
        steps = over_channels(np.maximum, steps.reshape(smooth.shape))
        # A coarse cloth has small steps everywhere, which are not edges.
        even = (steps < np.clip(3 * np.median(steps), _EDGE_STEP, 4 * _EDGE_STEP)).view(np.uint8)
        _, self.zone_numbers, boxes, _ = cv2.connectedComponentsWithStats(even, connectivity=4)
        depth_px = cv2.distanceTransform(np.pad(even, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
        deep = np.unique(self.zone_numbers[depth_px >= _LEAST_DEPTH_PX]).tolist()
        self.steep: Mask = even == 0
        self.zones = [self._zone(number, boxes[number]) for number in deep]

    def _zone(self, number: int, box: NDArray[np.generic]) -> Zone:
        left, top, width, height, area_px = box.tolist()
        near = np.s_[top : top + height, left : left + width]
        inside = self.zone_numbers[near] == number
        at_edge = 0 in (left, top, self.shape[1] - left - width, self.shape[0] - top - height)
        tone, _ = self._seen.look(near, inside)
        is_floor = self._bare.shows(near, inside, at_edge=at_edge)
        return Zone(number, area_px, tone, _hull(inside, (left, top)), is_floor, at_edge)

    def hollow_share(self, zone: Zone) -> float:
        """How much of its outline is filled by something else, in one piece."""
        within = np.zeros(self.shape, np.uint8)
        cv2.fillConvexPoly(within, zone.hull, 1)
        hollow = within.view(np.bool_) & ~_widened(self.pixels_of([zone]) | self.floor, _BESIDE_PX)
        areas = cv2.connectedComponentsWithStats(hollow.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
        return float(areas.max(initial=0) / within.sum())

    def pixels_of(self, zones: Sequence[Zone]) -> Mask:
        return np.isin(self.zone_numbers, [zone.number for zone in zones])

    @cached_property
    def floor(self) -> Mask:
        """The pixels that show the booth."""
        zones = [zone for zone in self.zones if zone.is_floor]
        if (marked := self._bare.marked) is not None:
            return marked
        if (tones := self._bare.tones(self.pixels_of(zones))) is None:
            return np.zeros(self.shape, bool)
        return self.ground(self.pixels_of(zones), tones, from_border=True)

    def ground(self, seeds: Mask, tones: Pixels | Floats, *, from_border: bool = False) -> Mask:
        """The seeds, and whatever of these tones joins them, right up to the sample's edge."""
        seen, bare = light_of(self.tones), light_of(tones)
        nearby = np.asarray(cv2.dilate(seen, _square(6)), np.float32).reshape(seen.shape)
        change = seen - bare
        alike = over_channels(
            np.minimum, (change < _ALIKE * bare + _GLOW * nearby) & (change > -_ALIKE * bare)
        )
        others = [z for z in self.zones if not self._is_like(z, seeds, alike)]
        free = ~self.pixels_of(others)
        _, parts = cv2.connectedComponents(((alike & free) | seeds).view(np.uint8), connectivity=4)
        border = np.concatenate([parts[0], parts[-1], parts[:, 0], parts[:, -1]])
        joined = np.isin(
            parts, np.setdiff1d([*np.unique(parts[seeds]), *border * from_border], [0])
        )
        beside = np.nonzero(free & _widened(joined, _BESIDE_PX) & ~joined)
        floor_light = np.broadcast_to(bare, seen.shape)
        joined[beside] = _is_shadow(seen[beside], floor_light[beside], nearby[beside])
        return joined

    def _is_like(self, zone: Zone, seeds: Mask, alike: Mask) -> bool:
        """A zone in the open was told by its texture too. One that is shut in, only by its tone."""
        left, top, width, height = cv2.boundingRect(zone.hull)
        near = np.s_[top : top + height, left : left + width]
        inside = self.zone_numbers[near] == zone.number
        return bool(
            seeds[near][inside].any() or (not zone.at_edge and alike[near][inside].mean() > 0.9)
        )

    @property
    def is_empty(self) -> bool:
        if not all(zone.is_floor for zone in self.zones):
            return False
        # Marks on the floor, like strands of yarn, have edges and make no zones.
        unchanged = self._bare.unchanged()
        return bool((self.floor if unchanged is None else unchanged).mean() > 0.9)

    def refuse_if_empty(self) -> None:
        if self.is_empty:
            raise DataError(_EMPTY)

    def colour_of(self, pixels: Mask) -> Lab:
        """Under daylight and without the model, so that a recipe outlives a change of either."""
        rows, columns = (places[:: len(places) // 500 + 1] for places in np.nonzero(pixels))
        bands = self.image.bands[:, self.rows, self.columns]
        mean = bands[:, rows * self._factor, columns * self._factor].mean(axis=1)
        lightness, a, b = to_lab(interpolation(self.image.centres_nm) @ mean).tolist()
        return lightness, a, b

    def sample(self, backing: Mask | None = None) -> Mask:
        """All that is neither floor nor backing, but for its margin."""
        ground = self.floor if backing is None else self.floor | backing
        ground = np.pad(ground, 1, constant_values=True)
        margin, wider = (_widened(ground, MARGIN_PX + more)[1:-1, 1:-1] for more in (0, 2))
        # A poor lens blurs an edge further, even one that lies just outside the field.
        return ~(margin | (wider & self.steep))

    def outline(self, backing: Mask | None = None, gap_mm: float = 2.0) -> tuple[Region, Mask]:
        """Round a print or yarn. Floor that shows through lace or a dark line stays within it."""
        self.refuse_if_empty()
        if not (sample := self.sample(backing)).any():
            sample = ~self.floor
        hull, within = _hull(sample, (0, 0)), np.zeros(self.shape, np.uint8)
        cv2.fillConvexPoly(within, hull, 1)
        ground = (self.floor if backing is None else self.floor | backing).view(np.uint8)
        wide = (
            cv2.morphologyEx(ground, cv2.MORPH_OPEN, _square(round(gap_mm * self.px_per_mm / 2)))
            > 0
        )
        return self.region(hull, 1.0), within.view(np.bool_) & ~_widened(wide, MARGIN_PX)

    def region(self, hull: NDArray[np.int32], share: float) -> Region:
        corners = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)[:, 0]
        if len(corners) < 3:
            corners = cv2.boxPoints(cv2.minAreaRect(hull))
        middle = corners.mean(axis=0)
        shrunk = middle + share * (corners - middle)
        return Region.polygon(self._corner + (shrunk + 0.5) * self._factor - 0.5)

    def labels_of(self, regions: Sequence[Region], scale: float = 1.0) -> Labels:
        """Each region's index, with the region enlarged about its middle."""
        labels = np.full(self.shape, UNLABELLED, np.int16)
        for index, region in enumerate(regions):
            rows, columns, inside = self.mask_of(region, scale)
            labels[rows, columns][inside] = index
        return labels

    def mask_of(self, region: Region, scale: float = 1.0) -> tuple[slice, slice, Mask]:
        """As `Region.mask`, in the field's own pixels."""
        points = region.centre + scale * (np.array(region.points) - region.centre)
        small = (points - self._corner + 0.5) / self._factor - 0.5
        return Region(region.shape, tuple(small.tolist())).mask(self.shape)

    def enlarged(self, small: Mask, rows: slice, columns: slice) -> Mask:
        """At these rows and columns of the image."""
        down, across = (
            np.clip((np.arange(part.start, part.stop) - first) // self._factor, 0, size - 1)
            for part, first, size in zip(
                (rows, columns), self._corner[::-1], self.shape, strict=True
            )
        )
        return np.asarray(small[down][:, across])

    def placed(self, labels: Labels, rows: slice, columns: slice, zoom: int) -> Labels:
        """From these rows and columns of the image to the whole field, `zoom` times as fine."""
        step = self._factor / zoom
        left, top = self._corner - (columns.start, rows.start) + (step - 1) / 2
        return np.asarray(
            cv2.warpAffine(
                labels,
                np.array([[step, 0, left], [0, step, top]]),
                (zoom * self.shape[1], zoom * self.shape[0]),
                flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
                borderValue=UNLABELLED,
            ),
            np.int16,
        )

    def rough_lab(self, rows: slice, columns: slice, inside: Mask) -> Pixels:
        """Of the image's own pixels, on the scale of `colour_of`."""
        if not inside.any():
            raise DataError("The region holds no pixels. Move it onto the image or enlarge it.")
        matrix, bands = interpolation(self.image.centres_nm), self.image.bands[:, rows, columns]
        lab = render(bands, matrix, np.zeros(len(matrix)), np.zeros(len(bands)), want_lab=True).lab
        assert lab is not None
        return lab

    def extents(self, labels: Labels) -> Extents:
        brightness = over_channels(np.add, light_of(self.tones)) / self.tones.shape[2]
        return Extents(self.rows, self.columns, labels, brightness)

    def coverage(self, left_out: Mask | None = None) -> FieldCoverage:
        backing = np.zeros(self.shape, bool) if left_out is None else left_out & ~self.floor
        booth, declared = (PixelMask.of(self.rows, self.columns, m) for m in (self.floor, backing))
        return FieldCoverage(step_px=self._factor, booth=booth, backing=declared)


def _is_shadow(seen: Pixels, bare: Pixels, nearby: Pixels) -> Mask:
    """Of pixels x channels. `nearby` is the brightest light beside each."""
    change, glow, overshoot = seen - bare, _GLOW * nearby, _OVERSHOOT * nearby
    darker = ((change < glow) & (change + overshoot > -_SHADOW * bare)).all(axis=1)
    # A shadow is grey, but for the sample's own light in it, of which too much may be taken.
    least, most = (
        np.log((seen + PEDESTAL + off).clip(1e-4) / (bare + PEDESTAL)) for off in (-glow, overshoot)
    )
    return np.asarray(darker & (least.max(axis=1) - most.min(axis=1) < _ALIKE))


def _square(reach_px: int) -> NDArray[np.uint8]:
    return np.ones((2 * reach_px + 1,) * 2, np.uint8)


def _widened(pixels: Mask, reach_px: int) -> Mask:
    return np.asarray(cv2.dilate(pixels.view(np.uint8), _square(reach_px)) > 0)


def _hull(inside: Mask, corner: tuple[int, int]) -> NDArray[np.int32]:
    outlines, _ = cv2.findContours(
        inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner
    )
    if not outlines:
        raise DataError(_EMPTY)
    return np.asarray(cv2.convexHull(np.vstack(outlines)), np.int32)
