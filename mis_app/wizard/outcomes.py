"""What one run of a step left behind."""

import numpy as np
from numpy.typing import NDArray

from calibration.arrays import Counts, Mask
from calibration.colorimetry.spaces import encode_srgb
from calibration.pixels.shrinking import fitted
from mis_app.records.calibration import Part
from mis_app.records.spectral_image import SpectralImage
from mis_app.wizard.steps import CalibrationDraft, Finding

_PICTURE_WIDTH_PX = 612
_RED_GREEN_BLUE_NM = (610, 540, 460)
_LEFT_OUT_RGB = (1.0, 0.0, 1.0)


class StepPicture(Part):
    """A small copy of what the camera saw."""

    srgb: NDArray[np.uint8]
    frame_shape: tuple[int, int]

    @classmethod
    def of(
        cls, seen: Counts | SpectralImage, full_scale: int, left_out: Mask | None = None
    ) -> "StepPicture":
        if isinstance(seen, SpectralImage):
            nearest = [np.abs(seen.centres_nm - nm).argmin() for nm in _RED_GREEN_BLUE_NM]
            planes = [seen.bands[band] for band in nearest]
        else:
            planes = [seen / np.float32(full_scale)]
        rows, columns = planes[0].shape
        small = [fitted(plane, _PICTURE_WIDTH_PX) for plane in planes]
        linear = np.dstack(small * (3 // len(small))).astype(float)
        if left_out is not None:
            linear[fitted(left_out.astype(np.float32), _PICTURE_WIDTH_PX) > 0.25] = _LEFT_OUT_RGB
        return cls(srgb=encode_srgb(linear), frame_shape=(rows, columns))


class Outcome(Part):
    """It holds only what the step changed, so dropping it undoes the step."""

    finding: Finding
    picture: StepPicture | None = None
    changed: tuple[str, ...] = ()
    values: CalibrationDraft = CalibrationDraft()
    taken_after: int = 0
    """The id of the workspace's newest record when its frames were taken."""

    @classmethod
    def between(
        cls,
        before: CalibrationDraft,
        after: CalibrationDraft,
        finding: Finding,
        picture: StepPicture | None,
        taken_after: int = 0,
    ) -> "Outcome":
        changes = {name: value for name, value in after if value is not getattr(before, name)}
        values = CalibrationDraft().model_copy(update=changes)
        return cls(
            finding=finding,
            picture=picture,
            changed=tuple(changes),
            values=values,
            taken_after=taken_after,
        )

    def applied_to(self, draft: CalibrationDraft) -> CalibrationDraft:
        changes = {name: getattr(self.values, name) for name in self.changed}
        return draft.model_copy(update=changes | {"cards": draft.cards | self.values.cards})
