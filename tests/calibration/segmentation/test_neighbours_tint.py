import cv2
import numpy as np
import pytest
from scipy.special import ndtr

from calibration.segmentation.tint import neighbours_tint

FINER = 4
WHOLE = slice(0, 120), slice(0, 120)
LENSES = {
    "gaussian": lambda radius_px: np.exp(-0.5 * (radius_px / 1.1) ** 2),
    "defocused": lambda radius_px: radius_px < 2.4,
    "long-tailed": lambda radius_px: np.exp(-radius_px / 0.6),
}


def lines(lens, turn_deg):
    """How much of the ground each pixel sees, and the middles of lines of six pixels."""
    y, x = (np.mgrid[: 120 * FINER, : 120 * FINER] + 0.5) / FINER
    turn = np.radians(turn_deg)
    off_px = np.abs((x * np.sin(turn) + y * np.cos(turn)) % 30 - 15)
    kernel = LENSES[lens](np.hypot(*np.mgrid[-24:25, -24:25]) / FINER).astype(float)
    ground = cv2.filter2D((off_px > 3).astype(float), -1, kernel / kernel.sum())
    ground, off_px = (
        cv2.resize(plane, (120, 120), interpolation=cv2.INTER_AREA) for plane in (ground, off_px)
    )
    return ground, off_px < 0.5


@pytest.mark.parametrize("turn_deg", [4, 45, 70])
@pytest.mark.parametrize(("lens", "most_left"), [("gaussian", 0.3), ("long-tailed", 0.8)])
def test_the_tint_is_reduced_whichever_is_lighter(lens, most_left, turn_deg):
    seen, core = lines(lens, turn_deg)
    line, ground = np.array([0.02, 0.8]), np.array([0.8, 0.02])
    bands = (line + (ground - line) * seen[..., None]).transpose(2, 0, 1).astype(np.float32)
    tint = bands[:, core].mean(axis=1, dtype=float) - line
    left = tint - neighbours_tint(bands, *WHOLE, core)
    assert (np.abs(left) < most_left * np.abs(tint)).all()


@pytest.mark.parametrize("turn_deg", [4, 45, 70])
def test_a_line_out_of_focus_is_not_taken_for_a_gaussian_one(turn_deg):
    """Gaussians alone would take off 1 to 3 % of the contrast too much."""
    seen, core = lines("defocused", turn_deg)
    estimate = neighbours_tint(seen[None].astype(np.float32), *WHOLE, core)
    assert estimate == pytest.approx([seen[core].mean()], abs=0.005)


def test_a_band_without_contrast_is_left_alone():
    core = lines("gaussian", 20)[1]
    bands = np.full((2, 120, 120), 0.5, np.float32)
    bands[1] += np.random.default_rng(0).normal(0, 0.005, core.shape)
    assert neighbours_tint(bands, *WHOLE, core) == pytest.approx([0, 0], abs=5e-4)


@pytest.mark.parametrize("half_width_px", [3, 10])
def test_sharp_bands_tell_the_width_of_a_line_that_is_lost_in_others(half_width_px):
    off_px = np.abs(np.arange(120) - 60) * np.ones((120, 1))
    blurs_px = half_width_px * np.array([0.9, 0.6, 0.3, 0.3, 0.3, 0.5])[:, None, None]
    seen = ndtr((off_px - half_width_px) / blurs_px) + ndtr((-off_px - half_width_px) / blurs_px)
    estimate = neighbours_tint((0.1 + 0.7 * seen).astype(np.float32), *WHOLE, off_px == 0)
    assert estimate == pytest.approx(0.7 * seen[:, 0, 60], rel=0.2, abs=5e-4)


def test_a_dot_takes_in_more_than_a_line():
    off_px = np.hypot(*(np.mgrid[: 120 * FINER, : 120 * FINER] % (20 * FINER) / FINER - 10.375))
    seen = cv2.GaussianBlur((off_px > 4).astype(np.float32), (0, 0), 1.6 * FINER)
    seen, core = (
        cv2.resize(seen, (120, 120), interpolation=cv2.INTER_AREA),
        np.zeros((120, 120), bool),
    )
    core[10::20, 10::20] = True
    assert neighbours_tint(0.1 + seen[None], *WHOLE, core) == pytest.approx([seen[10, 10]], rel=0.4)
