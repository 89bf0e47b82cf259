"""Find a card's swatches, and decide whether each is paired with its own reference."""

from dataclasses import replace

import numpy as np

from calibration.arrays import WAVELENGTHS_NM, Floats
from calibration.corrections.filter_order import at_centres, swapped_by_card
from calibration.corrections.witness import GLOSS_LIMIT, level_gap
from calibration.patches import Pairing
from calibration.patches.card import Card
from calibration.patches.pairing import pair_card
from calibration.pixels.regions import Region, region_statistics
from mis_app.analysis.field import Field
from mis_app.analysis.locating import pair_swatches
from mis_app.analysis.marks import marks_in
from mis_app.errors import RefusedError
from mis_app.records.spectra import Spectra
from mis_app.wizard.step_checks import refuse_swapped
from mis_app.wizard.steps import Sighting, StepContext

_FEWEST_KEPT = 0.75
_FEWEST_PIXELS = 9
_MOST_MASKED = 0.6
# On the scale of L*. Pairing forgives a lot that is off shade, and so a sister card with the same
# hues in the same places. A card and its own references agree far better.
_OWN_REFERENCES = 5.0


def sight_card(context: StepContext, references: Spectra) -> Sighting:
    image = context.sweep()
    if context.drawn_px is None:
        pairing = pair_swatches(image, references)
        regions, order, rotation_deg = pairing.card.regions, pairing.order, pairing.rotation_deg
    else:
        regions = tuple(Region.polygon(corners) for corners in context.drawn_px)
        order, rotation_deg = tuple(range(len(references))), 0
    context.left_out = left_out = np.zeros(image.shape, bool)
    field, responses, shares = Field(image), [], []
    for number, region in enumerate(regions, 1):
        rows, columns, inside = region.mask(image.shape)
        if np.count_nonzero(inside) < _FEWEST_PIXELS:
            raise RefusedError(f"Region {number} is too small, or off the picture. Draw it again.")
        odd = field.enlarged(marks_in(field, region), rows, columns) & inside
        left_out[rows, columns] |= odd
        shares.append(np.count_nonzero(odd) / np.count_nonzero(inside))
        if shares[-1] > _MOST_MASKED:
            raise RefusedError(
                f"Swatch {number} is not of one colour. Take off any sticker, or draw the regions "
                "by hand."
            )
        if image.is_clipped(rows, columns, inside & ~odd):
            raise RefusedError(
                f"Swatch {number} is clipped: it glints or fluoresces. Use a card without it."
            )
        responses.append(region_statistics(image.bands, rows, columns, inside & ~odd)[0])
    corners_px = np.array([region.points for region in regions])
    return Sighting(corners_px, np.array(responses), order, rotation_deg, tuple(shares))


def _visible(sighting: Sighting, references: Spectra, centres_nm: Floats) -> tuple[Floats, Floats]:
    """Seen and expected, in the bands that the references cover."""
    covered = np.abs(centres_nm - WAVELENGTHS_NM.mean()) <= 160
    return sighting.responses[:, covered], at_centres(references.reflectance, centres_nm[covered])


def _fit(seen: Floats, expected: Floats) -> Pairing:
    """Row against row, as a card of one line."""
    count, anywhere = len(seen), Region.polygon([(0, 0), (1, 0), (0, 1)])
    line = Card(1, count, (anywhere,) * count, tuple((column, 0) for column in range(count)))
    fit = pair_card(line, seen, expected)
    # Pairing forgives each band's gain, and the booth's scale is known by now.
    scaled = np.abs(np.median(seen / np.maximum(expected, 0.005)) - 1) < 0.3
    own = fit.residual < _OWN_REFERENCES and bool(scaled)
    return replace(fit, recognised=fit.recognised and not fit.rotation_deg and own)


def paired_by_colour(sighting: Sighting, references: Spectra, centres_nm: Floats) -> Sighting:
    from scipy.optimize import linear_sum_assignment

    seen, expected = (np.cbrt(table + 0.02) for table in _visible(sighting, references, centres_nm))
    _, order = linear_sum_assignment(np.linalg.norm(expected[:, None] - seen, axis=-1))
    return replace(sighting, order=tuple(order.tolist()))


def pairing_problem(
    context: StepContext, name: str, references: Spectra, sighting: Sighting
) -> str | None:
    kept, swatches = sighting.kept, sighting.kept_swatches
    if len(set(swatches)) < len(swatches):
        twice = max(swatches, key=swatches.count)
        return f"Swatch {twice + 1} is paired with two references. Give one of them another."
    if len(kept) < _FEWEST_KEPT * len(references):
        return "More than a quarter of the swatches are left out. Check the card and its file."
    predicted = at_centres(references.reflectance[kept], context.centres_nm)
    refuse_swapped(context, swapped_by_card(sighting.responses[swatches], predicted))
    seen, expected = _visible(sighting, references, context.centres_nm)
    gloss = level_gap(
        sighting.responses[swatches], references.reflectance[kept], context.centres_nm
    ).offset
    if gloss > GLOSS_LIMIT and _fit(seen[swatches] + gloss, expected[kept]).recognised:
        return (
            f"The references of card {name} are about {gloss:.1%} lighter than the booth sees its "
            "dark swatches: they include the gloss, and the booth does not. Measure them with the "
            "specular excluded, or use a matt card."
        )
    fit = _fit(seen[swatches], expected[kept])
    if fit.recognised and not fit.misfits:
        return None
    names = [references.names[index] for index in kept]
    if fit.recognised and len(fit.swapped) == 1 and len(fit.misfits) == 2:
        first, second = (names[index] for index in fit.swapped[0])
        return (
            f"The references are in another order: {first} and {second} fit each other's swatch. "
            "Correct the pairing, or the file."
        )
    best = _fit(
        seen[paired_by_colour(sighting, references, context.centres_nm).kept_swatches], expected
    )
    if best.recognised and not best.misfits:
        return (
            "The card is right, but its references are in another order. Correct the pairing, or "
            "list the swatches row by row in the file."
        )
    if fit.recognised and len(fit.misfits) <= (1 - _FEWEST_KEPT) * len(kept):
        odd = ", ".join(names[index] for index in fit.misfits)
        return (
            f"These references do not fit their swatches: {odd}. Check that this is card {name} "
            "and that it is clean, or leave them out of the pairing."
        )
    return f"This is the wrong card: it does not match the references of card {name}. Check both."
