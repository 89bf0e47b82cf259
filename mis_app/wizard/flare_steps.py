"""Steps on stray light: the empty booth, and what each tile adds around itself."""

import numpy as np

from calibration.arrays import Floats, Mask, Pixels
from calibration.corrections.flare_fit import (
    LARGEST_TILE,
    beside_white,
    fit_flare,
    left_in_trap,
    target_in,
)
from calibration.corrections.trust import STRAY_LIGHT_LIMIT
from calibration.corrections.white import space_beside
from mis_app.acquisition.sweep import band_shots
from mis_app.errors import RefusedError
from mis_app.wizard.steps import Finding, StepContext, needed
from mis_app.wizard.target_steps import require_green, require_white

_LIGHTEST_FLOOR = 0.3
_ON_THE_FLOOR = 0.15
_MOST_FLARE = 0.2
_MOST_OF_ITS_GHOST = 0.5


def blocks_of_every_band(context: StepContext, activity: str) -> Pixels:
    """Block means, with the flare still in them."""
    shots = band_shots(context.instrument.booth, list(needed(context.draft.exposures_s)))
    lights = context.lights(shots, activity, context.radiometer(flare=False))
    found = {frame.band: light.blocks for frame, light in lights}
    return np.array([found[band] for band in range(len(shots))])


def require_empty(points: Pixels) -> None:
    """Given the sample area as bands x rows x columns, with white at about 1."""
    floor = np.median(points, axis=(1, 2), keepdims=True)
    lighter = (points - floor).max(axis=0) > _ON_THE_FLOOR
    if floor.mean() > _LIGHTEST_FLOOR or lighter.mean() > 0.03:
        raise RefusedError(
            "The booth is not empty, or its floor is too light. Take everything out."
        )


def empty_booth(context: StepContext) -> Finding:
    blocks, board = blocks_of_every_band(context, "Empty booth"), needed(context.draft.board_blocks)
    beside = np.s_[:, *space_beside(context.strip, context.trap).slices(blocks.shape)]
    ratio = blocks[beside] / np.median(board, axis=(1, 2), keepdims=True)
    require_empty(ratio)
    context.draft.empty_blocks = blocks
    return Finding(f"The floor reads {np.median(ratio):.1%} of the white board.")


def _with_tile(context: StepContext, colour: str) -> tuple[Pixels, Mask, Floats]:
    """The blocks, those on the tile, and its rough responses."""
    blocks = blocks_of_every_band(context, "Flare")
    empty, placed = (
        beside_white(b, context.strip) for b in (needed(context.draft.empty_blocks), blocks)
    )
    on_tile = target_in(empty, placed)
    if not 0.02 < on_tile.mean() < LARGEST_TILE:
        raise RefusedError(
            f"This is not the {colour} tile. Put the {colour} tile, alone, on the dark floor."
        )
    return blocks, on_tile, np.median(placed[:, on_tile], axis=1).astype(float)


def flare_of_green(context: StepContext) -> Finding:
    blocks, _, responses = _with_tile(context, "green")
    require_green(context, responses)
    context.draft.green_blocks = blocks
    return Finding("The light around the green tile is read.")


def flare(context: StepContext) -> Finding:
    draft = context.draft
    blocks, on_tile, responses = _with_tile(context, "white")
    require_white(context, responses, 0.3)
    if on_tile[np.flip(on_tile)].mean() > _MOST_OF_ITS_GHOST:
        raise RefusedError(
            "The white tile is too near the middle, where it hides its own ghost. Push it into a "
            "corner of the picture, away from the strip."
        )
    empty, *placements = (
        beside_white(needed(each), context.strip)
        for each in (draft.empty_blocks, draft.board_blocks, draft.green_blocks, blocks)
    )
    found = fit_flare(empty, placements, context.trap)
    if found.total > _MOST_FLARE:
        raise RefusedError(
            f"The lens scatters {found.total:.0%} of the light. Clean it and the filters."
        )
    left = max(abs(left_in_trap(found, empty, each, context.trap)) for each in placements)
    if left > STRAY_LIGHT_LIMIT:
        raise RefusedError(
            f"The black trap gets {left:.1%} of the light in a way that flare does not explain. "
            "Check that no target covers the trap or shines into it, and redo Linearity."
        )
    draft.flare = found
    return Finding(
        f"Flare is {found.total:.1%} of the light, of which {np.mean(found.ghosts):.1%} is a "
        f"mirrored ghost. Once it is taken off, {left:.2%} is left in the black trap."
    )
