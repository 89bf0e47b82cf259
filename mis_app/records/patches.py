"""A part of an image that is measured as one colour, and what was measured there."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from calibration.arrays import Mask
from calibration.pixels.regions import Region
from mis_app.records.doubt import Doubt
from mis_app.records.judgement import Judgement, LimitCheck
from mis_app.records.pixel_mask import PixelMask
from mis_app.records.recipe import ColourShape
from mis_app.records.spectra import Spectrum
from mis_app.records.tolerance import Limited, Tolerance, Verdict


class Flag(StrEnum):
    CLIPPED = "clipped"
    OFF_FIELD = "outside the calibrated field"
    OUT_OF_RANGE = "unlike the training colours"
    ABOVE_ONE = "reflectance above 100 %"
    THIN = "too thin to measure"


UNUSABLE = frozenset({Flag.CLIPPED, Flag.OFF_FIELD, Flag.THIN})


class Patch(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    region: Region
    reference: Spectrum | None = None
    mask: PixelMask | None = None
    """The part of the region that is measured: one colour of a print, or the core of a yarn."""
    area_share: float | None = None
    """The fraction of the region that this colour of a print, or the yarn's core, covers."""
    shape: ColourShape | None = None
    fine: bool = False
    """The mask is the core of a fine line, and what its neighbours blur into it is taken off."""
    thin: bool = False
    """So narrow that too much would have to be taken off."""
    stray: float = 0.0
    """What the blur's tail may have left of its neighbours: a deviation, in reflectance."""
    tint_left: float = 0.0
    """The same for the tint that was taken off, as a fraction of the reflectance."""

    def pixels(self, image_shape: tuple[int, int]) -> tuple[slice, slice, Mask]:
        return self.mask.pixels() if self.mask else self.region.mask(image_shape)


class Uniformity(BaseModel):
    """Colour differences within a patch, in the tolerance's formula under its first lamp."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    block_mm: float
    mean: float
    """Of the blocks from the patch's mean colour, as are the next two."""
    percentile_95: float
    largest: float
    left_to_centre: float | None
    right_to_centre: float | None
    left_to_right: float | None
    box_px: tuple[float, float, float, float]
    """Left, top, width and height of the grid of blocks in the image."""
    blocks: tuple[tuple[float | None, ...], ...]
    """Row by row; None where too little of a block belongs to the patch."""

    def __str__(self) -> str:
        sides = {
            "left to centre": self.left_to_centre,
            "right to centre": self.right_to_centre,
            "left to right": self.left_to_right,
        }
        return (
            f"{self.block_mm:g} mm blocks: mean {self.mean:.2f}, 95 % {self.percentile_95:.2f}, "
            f"largest {self.largest:.2f}"
        ) + "".join(f"; {name} {value:.2f}" for name, value in sides.items() if value is not None)


class Evenness(BaseModel):
    """The area of a patch that stands out most, and what it stands out from, as reflectances."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    usual: tuple[float, ...]
    odd: tuple[float, ...]
    box_px: tuple[int, int, int, int] | None
    """Left, top, width and height in the image. None if it is in another placement."""
    delta_e: float = 0.0
    """Under the tolerance's worst lamp."""


class PatchResult(Patch):
    pixel_count: int
    responses: tuple[float, ...]
    variance: tuple[float, ...]
    """Of each band over the region, so that another model can be applied without the frames."""
    reflectance: tuple[float, ...]
    lab: tuple[float, float, float]
    flags: tuple[Flag, ...]
    judgement: Judgement | None
    """None without a reference, or where the numbers cannot be used."""
    verdict: Verdict | None
    """Of its colour and its evenness together. It is None while verdicts are withheld."""
    spread: float | None = None
    """In an average: the placements' mean ΔE from it."""
    uniformity: Uniformity | None = None
    evenness: Evenness | None = None
    """None where nothing stands out from the texture."""
    uncorrected: tuple[float, ...] | None = None
    """The model's own spectrum, where a profile or a tie has corrected it."""
    doubt: Doubt | None = None
    """None without a model, and in results of 0.1.0."""
    uncertainty: float | None = None
    """The ΔE under the first lamp within which the true colour lies 19 times in 20."""

    @property
    def delta_e(self) -> float | None:
        return self.judgement.primary.delta_e if self.judgement else None

    def unevenness(self, tolerance: Tolerance) -> float | None:
        """In ΔE, if that is beyond the limit."""
        found = self.evenness
        return found.delta_e if found and found.delta_e > tolerance.most_unevenness else None

    def checks(self, tolerance: Tolerance) -> list[LimitCheck]:
        """Those of its colour, and its evenness if that is broken, with the largest share first."""
        checks = self.judgement.checks(tolerance) if self.judgement else []
        if figure := self.unevenness(tolerance):
            checks.append(LimitCheck.up_to(Limited.EVENNESS, figure, tolerance.most_unevenness))
        return sorted(checks, key=lambda check: -check.share)

    def deciding(self, tolerance: Tolerance) -> LimitCheck | None:
        """The limit behind its verdict. None if it was compared with nothing."""
        if not self.judgement:
            return None
        worst = self.checks(tolerance)[0]
        return worst if worst.broken else self.judgement.deciding(tolerance)

    def uneven_box(self, tolerance: Tolerance) -> tuple[int, int, int, int] | None:
        """The place to point at, if it is too uneven."""
        return self.evenness.box_px if self.evenness and self.unevenness(tolerance) else None
