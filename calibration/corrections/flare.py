"""Light that the lens scatters: a uniform veil, halos of several widths, and a mirrored ghost."""

from dataclasses import dataclass

import cv2
import numpy as np

from calibration.arrays import Pixels

# Standard deviations, as fractions of the frame's width.
HALO_WIDTHS = (0.025, 0.05, 0.1, 0.2)
_TAIL_WIDTHS = (0.006, 0.0125)
_CELLS_ACROSS = 76


@dataclass(frozen=True)
class GhostShape:
    """In fractions of the frame's width. The lens's axis misses the middle by half the shift."""

    right: float = 0.0
    down: float = 0.0
    blur: float = 0.012

    def spread(self, blocks: Pixels) -> Pixels:
        """The ghost at unit strength."""
        rows, columns = blocks.shape
        mirror = np.c_[-np.eye(2), [columns - 1, rows - 1]]
        mirror[:, 2] += self.right * columns, self.down * columns
        return np.asarray(cv2.warpAffine(_blurred(blocks, self.blur), mirror, (columns, rows)))


@dataclass(frozen=True)
class Flare:
    veil: float = 0.0
    halos: tuple[float, ...] = (0.0,) * len(HALO_WIDTHS)
    tail: float = 0.0
    """The long tail of the lens's blur, out to a few millimetres."""
    ghosts: tuple[float, ...] = ()
    """For each band: the picture again, mirrored about the axis by its filter."""
    ghost_shape: GhostShape = GhostShape()

    @property
    def total(self) -> float:
        return self.veil + sum(self.halos) + self.tail + float(np.mean(self.ghosts or 0.0))

    def of(self, blocks: Pixels, band: int) -> Pixels:
        """The scattered part of a frame, from its block means and at their size."""
        weights = np.array([self.veil, *self.halos], np.float32)
        flare = resized(np.einsum("t,tyx->yx", weights, wide_spreads(blocks)), blocks.shape)
        if self.ghosts:
            flare += self.tail * tail_spread(blocks)
            flare += self.ghosts[band] * self.ghost_shape.spread(blocks)
        return flare


def resized(image: Pixels, shape: tuple[int, ...]) -> Pixels:
    return np.asarray(cv2.resize(image, shape[::-1]), np.float32)


def _blurred(image: cv2.typing.MatLike, width: float) -> cv2.typing.MatLike:
    return cv2.GaussianBlur(image, (0, 0), width * image.shape[1], borderType=cv2.BORDER_CONSTANT)


def wide_spreads(blocks: Pixels) -> Pixels:
    """The veil and each halo at unit strength, on a coarser grid."""
    size = (_CELLS_ACROSS, max(1, round(_CELLS_ACROSS * blocks.shape[0] / blocks.shape[1])))
    cells = cv2.resize(blocks, size, interpolation=cv2.INTER_AREA)
    halos = [_blurred(cells, width) for width in HALO_WIDTHS]
    return np.array([np.full_like(cells, cells.mean()), *halos], np.float32)


def tail_spread(blocks: Pixels) -> Pixels:
    return np.asarray(np.mean([_blurred(blocks, width) for width in _TAIL_WIDTHS], axis=0))
