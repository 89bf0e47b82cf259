"""The pieces of a fastness test, as they come out of the wash or off the rubbing machine."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from simulators import materials, scenes
from simulators.materials import GRID_NM, Spectra
from simulators.scenes import Painting, Plane, Pose

# Acetate, cotton, polyamide, polyester, acrylic and wool: K/S throughout, and more in the violet.
_GREYNESS = np.array([0.012, 0.010, 0.016, 0.014, 0.020, 0.045])
_YELLOWING = np.array([0.02, 0.03, 0.04, 0.02, 0.06, 0.42])
_SPOT_RADIUS_MM, _SPOT_EDGE_MM, _SPOT_STEPS = 8.0, 2.0, 12


@dataclass(frozen=True, eq=False)
class Swatch:
    spectra: Spectra
    size_mm: tuple[float, float]
    pose: Pose
    pattern: Literal["bands", "print", "spot"] = "bands"
    """Equal bands from left to right; a print; or a spot that deepens from the first colour."""

    def colours_at(self, x_mm: Plane, y_mm: Plane) -> Plane:
        count = len(self.spectra)
        if self.pattern == "print":
            shifted = x_mm + self.pose.right_mm, y_mm
            return np.asarray(scenes.Print(self.spectra, 2.0)._paint(*shifted).labels - 1, "f4")
        if self.pattern == "spot":
            share = (_SPOT_RADIUS_MM - np.hypot(x_mm - 3, y_mm + 2)) / _SPOT_EDGE_MM
        else:
            share = x_mm / self.size_mm[0] + 0.5
        return np.asarray(np.floor(share * count).clip(0, count - 1), np.float32)


@dataclass(frozen=True, eq=False)
class LaidOut(scenes.Scene):
    swatches: tuple[Swatch, ...]

    def middle_mm(self, number: int) -> Spectra:
        """Of a swatch, from the field's top left corner."""
        own = self.swatches[number].pose
        offset = complex(own.right_mm, own.down_mm) * 1j ** (self.pose.turn_deg / 90)
        offset += complex(self.pose.right_mm, self.pose.down_mm)
        return np.asarray(np.add([offset.real, offset.imag], scenes._CENTRE_MM))

    def _paint(self, x_mm: Plane, y_mm: Plane) -> Painting:
        labels, first = np.zeros(x_mm.shape, np.int32), 1
        for swatch in self.swatches:
            turn = math.radians(swatch.pose.turn_deg)
            right, down = x_mm - swatch.pose.right_mm, y_mm - swatch.pose.down_mm
            own_x = right * np.float32(math.cos(turn)) + down * np.float32(math.sin(turn))
            own_y = down * np.float32(math.cos(turn)) - right * np.float32(math.sin(turn))
            inside = scenes._inside(own_x, own_y, swatch.size_mm)
            labels[inside] = first + swatch.colours_at(own_x[inside], own_y[inside])
            first += len(swatch.spectra)
        spectra = np.vstack([swatch.spectra for swatch in self.swatches])
        return scenes._woven(spectra, labels, x_mm, y_mm)


def washed(seed: int, colours: int = 1) -> LaidOut:
    """Untested and tested cloth, then the untested and the tested strip, each either way round."""
    random = np.random.default_rng([2027, seed])
    dyes = materials.dye_recipes(12, 1000 + seed)[random.permutation(12)[:colours]]
    absorption = _absorption(dyes)
    loss = 10 ** random.uniform(-1.8, -0.3, (colours, 1)) * _tilt(random, colours, 0.3)
    faded = materials._from_absorption(absorption * np.exp(-loss), 0.006)

    violet = np.exp(-(GRID_NM - 400) / 55)
    fibres = (_GREYNESS[:, None] + _YELLOWING[:, None] * violet) * random.uniform(0.8, 1.25, (6, 1))
    # Each fibre takes its own amount and mixture of the dyes, and shifts their hue.
    shifted = [np.interp(GRID_NM + nm, GRID_NM, absorption[0]) for nm in random.normal(0, 5, 6)]
    depth = 10 ** (random.uniform(-2.2, -0.7) + random.uniform(-0.7, 0.7, (6, 1)))
    stain = depth * np.array(shifted) / absorption[0].max() * _tilt(random, 6, 0.3)

    def pose(right_mm: float, down_mm: float, turn_deg: float = 0) -> Pose:
        right, down = random.uniform(-0.8, 0.8, 2)
        return Pose(right_mm + right, down_mm + down, turn_deg + random.uniform(-2, 2))

    pattern: Literal["print", "bands"] = "print" if colours > 1 else "bands"
    rows_mm, turns_deg = random.permutation([10.0, 29.0]), random.choice([0.0, 180.0], 2)
    strips = materials._from_absorption(np.array([fibres, fibres + stain]))
    lengths_mm = 70, 70 * random.uniform(0.96, 1)
    swatches = (
        Swatch(dyes, (32, 30), pose(-19, -19), pattern),
        Swatch(faded, (32, 30), pose(19, -19), pattern),
        *(
            Swatch(strips[n], (lengths_mm[n], 12), pose(0, rows_mm[n], turns_deg[n]))
            for n in (0, 1)
        ),
    )
    return LaidOut(swatches, pose=Pose(turn_deg=random.uniform(-3, 3)))


def laid_alike(scene: LaidOut, alike: bool = True) -> LaidOut:
    """With the wool of both strips at the same side, as the manual asks, or at opposite sides."""
    *others, untested, tested = scene.swatches
    if (abs(untested.pose.turn_deg - tested.pose.turn_deg) < 90) != alike:
        turn_deg = tested.pose.turn_deg + (180 if tested.pose.turn_deg < 90 else -180)
        tested = replace(tested, pose=replace(tested.pose, turn_deg=turn_deg))
    return replace(scene, swatches=(*others, untested, tested))


def bleached(seed: int) -> LaidOut:
    """As `washed`, but the wool loses some or all of its cream, and the acetate takes its own dye.

    In one scene of four that dye is a pale yellow, much like the wool's own colour.
    """
    random, scene = np.random.default_rng([2029, seed]), washed(seed)
    untested, tested = (_absorption(swatch.spectra) for swatch in scene.swatches[2:])
    tested[5] -= min(1, random.uniform(0.2, 1.3)) * (untested[5] - untested[0])
    if random.random() < 0.25:
        tested[0] += random.uniform(0.2, 0.8) * np.exp(-(GRID_NM - 400) / random.uniform(40, 80))
    else:
        dye = _absorption(materials.dye_recipes(12, 3000 + seed)[random.integers(12)])
        tested[0] += 10 ** random.uniform(-2, 0.5) * dye / dye.max()
    strip = replace(scene.swatches[3], spectra=materials._from_absorption(tested, 0.006))
    return replace(scene, swatches=(*scene.swatches[:3], strip))


def rubbed(seed: int) -> LaidOut:
    """A clean rubbing cloth, and one with a spot whose last colour is that of its middle."""
    random = np.random.default_rng([2028, seed])
    dye = _absorption(materials.dye_recipes(12, 1000 + seed)[random.integers(12)])
    depths = np.linspace(0, 10 ** random.uniform(-1.8, 0.2), _SPOT_STEPS)[:, None]
    spot = materials._from_absorption(materials._UNDYED + depths * dye / dye.max())
    side = random.choice([-20.0, 20.0])
    clean = Swatch(spot[:1], (33, 33), Pose(side, 0, random.uniform(-5, 5)))
    pose = Pose(-side, 2, random.uniform(-5, 5))
    return LaidOut((clean, replace(clean, spectra=spot, pose=pose, pattern="spot")))


def _absorption(reflectance: Spectra) -> Spectra:
    body = (reflectance - 0.006) / 0.994
    return (1 - body) ** 2 / (2 * body)


def _tilt(random: np.random.Generator, count: int, spread: float) -> Spectra:
    """Factors that favour the short or the long waves, with this RMS at each end."""
    return np.exp(random.normal(0, spread, (count, 1)) * np.linspace(-1, 1, GRID_NM.size))
