"""Which piece is which."""

from collections.abc import Mapping

import numpy as np

from mis_app.analysis.fastness.outlines import Outline, Overview
from mis_app.analysis.fastness.strips import fibre_areas, runs_with
from mis_app.errors import RefusedError
from mis_app.records.causes import Why
from mis_app.records.fastness import CLOTHS, PIECES, RUBBING_CLOTHS, STRIPS, FastnessKind

_STRIP_ASPECT = 1.8
# In ΔE*ab, between the most different sixths of a strip.
_BANDED = 2.5
_WHITE_LIGHTNESS = 70.0
# In L*: more than two places in the booth differ by.
_STAINED_LIGHTNESS = 0.3
# The least and the most a* and b* of undyed fibres, which are white or cream.
_UNDYED_TINTS = (-5.0, -3.0), (4.0, 25.0)


def assign_roles(
    overview: Overview, kind: FastnessKind, marked: Mapping[str, Outline]
) -> dict[str, Outline]:
    """The pieces that the operator has `marked` stay as they are."""
    roles = {role: marked[role] for role in PIECES[kind] if role in marked}
    wanted = [role for role in PIECES[kind] if role not in roles]
    free = [
        each
        for each in overview.outlines
        if not any(each.holds(own.centre) or own.holds(each.centre) for own in roles.values())
    ]
    if wanted and not all(each.is_rectangle for each in free):
        raise RefusedError(Why.PIECES_TOUCH())
    if wanted and len(free) != len(wanted):
        raise RefusedError(Why.PIECE_COUNT(found=len(free), names=wanted))

    strips: list[Outline] = []
    if count := sum(role in STRIPS for role in wanted):
        strips = [each for each in free if each.length > _STRIP_ASPECT * each.width]
        if len(strips) > count:
            # The cloth is often cut to the strip's size.
            strips = [each for each in strips if _is_banded(overview, each)]
        if len(strips) != count:
            raise RefusedError(Why.STRIPS_UNCLEAR())
    cloths = [each for each in free if each not in strips]

    def darkness(piece: Outline, percentile: float) -> float:
        pixels = overview.bands[overview.within(piece.part(0.85, 0.7))]
        return -float(np.percentile(pixels.mean(axis=1), percentile))

    strips.sort(key=lambda piece: darkness(piece, 10) + darkness(piece, 50) + darkness(piece, 90))
    if len(strips) == 2:
        lighter, darker = (_sixths(overview, piece) for piece in strips)
        # Bleached wool can make the tested strip the lighter one, but not between its ends.
        if _is_undyed(darker) and (darker - lighter)[1:-1, 0].mean() > _STAINED_LIGHTNESS:
            strips.reverse()
    if kind == "rubbing":
        cloths.sort(key=lambda piece: darkness(piece, 2))
    elif cloths:
        # From left to right, or from the top down.
        axis = int(np.ptp([piece.centre for piece in cloths], axis=0).argmax())
        cloths.sort(key=lambda piece: piece.centre[axis])
    for names, pieces in ((CLOTHS + RUBBING_CLOTHS, cloths), (STRIPS, strips)):
        roles |= zip([name for name in names if name in wanted], pieces, strict=True)

    for role in roles.keys() & {STRIPS[0], RUBBING_CLOTHS[0]}:
        sixths = _sixths(overview, roles[role])
        if not (_is_light(sixths) if role in marked else _is_undyed(sixths)):
            raise RefusedError(Why.NOT_WHITE(name=role))
    return {role: roles[role] for role in PIECES[kind]}


def refuse_exchangeable(overview: Overview, untested: Outline, tested: Outline) -> None:
    """Takes oriented strips. A test that bleaches can make each pass for the other.

    No grade depends on that, unless each was thereby given the other's way round.
    """
    if not runs_with(tested, untested) and _is_undyed(_sixths(overview, tested)):
        raise RefusedError(Why.STRIPS_EXCHANGEABLE())


def _sixths(overview: Overview, piece: Outline) -> np.ndarray:
    return np.array([overview.mean_lab(area) for area in fibre_areas(piece)])


def _is_light(sixths: np.ndarray) -> bool:
    return bool(sixths[:, 0].min() >= _WHITE_LIGHTNESS)


def _is_undyed(sixths: np.ndarray) -> bool:
    return _is_light(sixths) and bool((sixths[:, 1:] == sixths[:, 1:].clip(*_UNDYED_TINTS)).all())


def _is_banded(overview: Overview, piece: Outline) -> bool:
    sixths = _sixths(overview, piece)
    between = np.linalg.norm(sixths[:, None] - sixths, axis=2).max()
    within = np.mean([overview.lab[overview.within(a)].std(axis=0) for a in fibre_areas(piece)])
    return bool(between > max(_BANDED, 6 * within))
