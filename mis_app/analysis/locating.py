"""Decide which regions of a card or a plain sample to measure, and what each speaks for."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import cv2
import numpy as np

from calibration.errors import DataError
from calibration.patches import Pairing, find_and_pair, find_card
from calibration.pixels.regions import UNLABELLED, Region
from calibration.pixels.thumbnail import over_channels
from mis_app.analysis.backing import find_backing
from mis_app.analysis.evenness import near_a_border, only, spread
from mis_app.analysis.field import MARGIN_PX, Field, Zone
from mis_app.analysis.marks import without_marks
from mis_app.analysis.patches import Located
from mis_app.records.causes import Cause, Why
from mis_app.records.patches import Patch
from mis_app.records.pixel_mask import PixelMask
from mis_app.records.recipe import BackingChoice
from mis_app.records.spectra import Spectra, Spectrum
from mis_app.records.spectral_image import SpectralImage

_LEAST_CARD = 4
_LEAST_SHARE_OF_LARGEST = 0.2
# More pieces than this, with nothing between them, are a pattern.
_MOST_SIDE_BY_SIDE = 4
_MEASURED_SHARE = 0.85
# A swatch is at most this many times as wide as the region that is found on it.
_WHOLE_SWATCH = 1.8


def pair_swatches(image: SpectralImage, references: Spectra) -> Pairing:
    within = image.sample_area.slices(image.shape)
    return find_and_pair(image.bands, image.centres_nm, references.reflectance, within)


def locate_patches(
    image: SpectralImage, references: Spectra | None, backing: BackingChoice
) -> Located:
    """A card's references must all be found. A lone one serves every swatch, or a whole cloth."""
    # The search for a card does not need the field, and takes about as long.
    with ThreadPoolExecutor(1) as beside:
        field = beside.submit(Field, image)
        if references and len(references) > 1:
            return _card(image, field, references)
        # A grid infers swatches that it cannot see, which must not be judged against a standard.
        if not references and (regions := _grid(image)):
            named = [Patch(name=f"Swatch {n}", region=each) for n, each in enumerate(regions, 1)]
            return _on_a_mount(field.result(), named)
    return _plain(field.result(), references.records[0] if references else None, backing)


def check_drawn(field: Field, drawn: tuple[Patch, ...]) -> Located:
    """Drawn regions stay for the next lot, which may lie somewhere else."""
    labels = field.labels_of([patch.region for patch in drawn])
    remarks: list[Cause] = [Why.REGIONS_DRAWN()]
    if field.is_empty:
        # Drawing is the way to measure a sample that looks like the floor, so this only warns.
        remarks.append(Why.EMPTY_UNDER_REGIONS())
    else:
        areas, bare = (
            np.bincount(each + 1, minlength=len(drawn) + 1)[1:]
            for each in (labels.ravel(), labels[field.floor])
        )
        for patch, on_floor in zip(drawn, bare > 0.1 * areas, strict=True):
            if patch.reference and on_floor:
                return Located(drawn, (Why.REGION_ON_FLOOR(name=patch.name),))
        labels = only(labels, ~near_a_border(field.floor.astype(np.int16), MARGIN_PX))
    extents, coverage = field.extents(labels), field.coverage(labels < 0)
    found = Located(drawn, tuple(remarks), extents=extents, coverage=coverage)
    # Whoever draws round a stripe or a stain means it to be measured.
    return without_marks(field, found, only_dust=True)


def _card(image: SpectralImage, field: Future[Field], references: Spectra) -> Located:
    try:
        pairing = pair_swatches(image, references)
    except DataError:
        field.result().refuse_if_empty()
        raise
    if not pairing.recognised:
        raise DataError(
            "This is not the standard's card: its colours, or their order, are quite different. "
            "Check the card and the standard, or draw the regions by hand."
        )
    names = references.names
    swatches = [
        Patch(name=reference.name, region=region, reference=reference)
        for reference, region in zip(references.records, pairing.regions, strict=True)
    ]
    swapped = (Why.SWAPPED(names=[names[a], names[b]]) for a, b in pairing.swapped[:3])
    return _on_a_mount(field.result(), swatches, *swapped)


def _on_a_mount(field: Field, swatches: list[Patch], *remarks: Cause) -> Located:
    """A swatch reaches from its region to the mount. The card's standard declares the rest."""
    regions = [swatch.region for swatch in swatches]
    cores, reach = field.labels_of(regions), field.labels_of(regions, _WHOLE_SWATCH) >= 0
    nearest = spread(cores)
    between = near_a_border(nearest, 1) & (field.labels_of(regions, 1.5 * _WHOLE_SWATCH) >= 0)
    mount = field.floor
    if between.any():
        tone = np.median(field.tones[between], axis=0)
        like = (over_channels(np.maximum, abs(field.tones - tone)) < 0.1) & between
        mount = mount | field.ground(like, tone)
    inner = field.sample(mount & (cores < 0)) & reach & ~near_a_border(nearest, MARGIN_PX)
    # What is printed on the mount does not touch a swatch.
    _, parts = cv2.connectedComponents((inner | (cores >= 0)).view(np.uint8), connectivity=4)
    own = np.isin(parts, np.unique(parts[cores >= 0]))
    extents = field.extents(only(nearest, own))
    beyond = ~own & ~near_a_border(own.astype(np.int16), MARGIN_PX)
    found = Located(tuple(swatches), remarks, extents=extents, coverage=field.coverage(beyond))
    return without_marks(field, found)


def _plain(field: Field, reference: Spectrum | None, choice: BackingChoice) -> Located:
    """Each large even area is a patch. Evenness is judged across each whole piece of cloth."""
    field.refuse_if_empty()
    backing = find_backing(field, choice)
    sample = field.sample(backing.pixels if backing else None)
    present = set(np.unique(field.zone_numbers[sample]).tolist())
    zones = [zone for zone in field.zones if zone.number in present and not zone.is_floor]
    largest_px = max((zone.area_px for zone in zones), default=0)
    zones = _in_reading_order(
        [z for z in zones if z.area_px >= _LEAST_SHARE_OF_LARGEST * largest_px]
    )
    if not zones or (len(zones) > _MOST_SIDE_BY_SIDE and not (backing or field.floor.any())):
        if reference:
            raise DataError(Why.NOTHING_EVEN())
        return Located((), (Why.NOTHING_EVEN(),))
    patches, labels = [], np.full(field.shape, UNLABELLED, np.int16)
    _, pieces = cv2.connectedComponents(sample.view(np.uint8))
    first_of_piece: dict[int, int] = {}
    for index, zone in enumerate(zones):
        name = (
            f"Swatch {index + 1}" if len(zones) > 1 else reference.name if reference else "Sample"
        )
        region, pixels = field.region(zone.hull, _MEASURED_SHARE), field.pixels_of([zone])
        rows, columns, inside = region.mask(field.image.shape)
        own = field.enlarged(pixels, rows, columns) & inside
        mask = None if np.array_equal(own, inside) else PixelMask.of(rows, columns, own)
        patches.append(Patch(name=name, region=region, reference=reference, mask=mask))
        labels[pixels] = first_of_piece.setdefault(int(pieces[pixels & sample][0]), index)
    unclear = bool(backing and not backing.declared)
    return Located(
        tuple(patches),
        (Why.BACKING_UNCLEAR(),) * unclear,
        extents=field.extents(only(spread(labels), sample)),
        coverage=field.coverage(backing.pixels if backing else None),
        backing=backing.colour if backing and backing.declared else None,
    )


def _grid(image: SpectralImage) -> tuple[Region, ...]:
    with suppress(DataError):
        regions = find_card(image.bands, within=image.sample_area.slices(image.shape)).regions
        if len(regions) >= _LEAST_CARD:
            return regions
    return ()


def _in_reading_order(zones: list[Zone]) -> list[Zone]:
    lines: list[list[Zone]] = []
    for zone in sorted(zones, key=lambda zone: zone.hull[:, 0, 1].mean()):
        if not lines or zone.hull[:, 0, 1].mean() > lines[-1][0].hull[:, 0, 1].max():
            lines.append([])
        lines[-1].append(zone)
    return [z for line in lines for z in sorted(line, key=lambda z: z.hull[:, 0, 0].mean())]
