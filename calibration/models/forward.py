"""A model of the instrument, fitted to training pairs: from reflectance to response."""

from dataclasses import dataclass

import numpy as np

from calibration.arrays import Floats
from calibration.models.pairs import Pairs
from calibration.models.passbands import BandMoments, best_gaussians, responsivities
from calibration.models.tone_curve import fit_tone_curve

# One round with plain Gaussians, two with departures from them, and two with a curve per band.
_ROUNDS = 5
# Signals are counted from this reflectance, so that the curve barely changes gain or shift.
MID_GREY = 0.3
# Noise variance grows with the light, from a floor that equals that of this reflectance.
_NOISE_FLOOR = 0.1
# Patches count in full up to this multiple of the median squared residual, and then less.
_FULL_TRUST = 2.0
# Variances of the light from patch to patch, from none to speak of to a tenth.
_LIGHTING_SPREADS = np.geomspace(1e-8, 1e-2, 25)[:, None]


@dataclass(frozen=True, eq=False)
class ResponseModel:
    """With level v = gain · response + shift, in reflectance units, the signal is

        v + curve · v² = responsivity @ reflectance + bias + noise.

    `noise` is the (B, B) covariance at a `noise_scale` of 1. Bands are seldom independent:
    stray light and a patch's texture move several together. `trust` weighs each training row.
    """

    gain: Floats
    shift: Floats
    curve: Floats
    responsivity: Floats
    bias: Floats
    noise: Floats
    trust: Floats

    def signals(self, responses: Floats) -> Floats:
        levels = self.gain * responses + self.shift
        return levels + self.curve * levels**2

    def expected_signals(self, reflectances: Floats) -> Floats:
        return reflectances @ self.responsivity.T + self.bias

    def misfits(self, responses: Floats, reflectances: Floats) -> Floats:
        """Squared Mahalanobis distances between responses and reflectances, which broadcast."""
        expected = self.expected_signals(reflectances)
        residuals = (self.signals(responses) - expected) / noise_scale(expected)
        return np.asarray(np.sum(residuals @ np.linalg.inv(self.noise) * residuals, axis=-1))


def noise_scale(signals: Floats) -> Floats:
    return np.asarray(np.sqrt((signals + MID_GREY).clip(0) + _NOISE_FLOOR))


def fit_instrument(pairs: Pairs, centres_nm: Floats | None = None) -> ResponseModel:
    """Fit passbands, curve, noise and lighting in turn, trusting badly fitting rows less."""
    responses, reflectances = pairs.responses, pairs.reflectances
    gain = reflectances.std() / (responses.std(axis=0) + 1e-9 * responses.std())
    shift = -gain * responses.mean(axis=0)
    signals = gain * responses + shift
    trust, weights = np.ones(len(pairs)), np.full(responses.shape, 1 / len(pairs))
    moments = BandMoments.of(signals, reflectances, weights)
    gaussians = best_gaussians(moments, centres_nm)
    responsivity = responsivities(moments, gaussians, departures=False)
    for step in range(1, _ROUNDS + 1):
        heights = np.sum(responsivity * gaussians.shapes, axis=1, keepdims=True)
        totals = np.copysign(np.abs(responsivity).sum(axis=1, keepdims=True), heights) + 1e-30
        unit = responsivity / totals
        # The floor keeps a blind band, whose lobes cancel, from being scaled up without limit.
        light = pairs.reflectances @ unit.T / np.maximum(unit.sum(axis=1), 0.3) - MID_GREY
        gain, shift = _straight_line(responses, light, weights)
        levels = gain * responses + shift
        # Until the passbands settle, their errors would pass for curves of single bands.
        curve = fit_tone_curve(levels, light, weights, per_band=step >= _ROUNDS - 1)
        signals = levels + curve * levels**2
        moments = BandMoments.of(signals, reflectances, weights)
        if step % 2:
            gaussians = best_gaussians(moments, centres_nm)
        responsivity = responsivities(moments, gaussians, departures=step > 1)
        bias = np.sum(weights * (signals - reflectances @ responsivity.T), axis=0)
        expected = pairs.reflectances @ responsivity.T + bias
        residuals, scales = signals - expected, noise_scale(expected)
        noise = _noise_covariance(residuals / scales, trust)
        instrument = ResponseModel(gain, shift, curve, responsivity, bias, noise, trust)
        own_residuals = (signals - bias - reflectances @ responsivity.T) / scales
        own_scales = scales * np.sqrt(_noise_covariance(own_residuals, trust).diagonal())
        lighting = _lighting(residuals / own_scales, (expected - bias) / own_scales)
        reflectances = lighting[:, None] * pairs.reflectances
        misfits = instrument.misfits(responses, pairs.reflectances) + 1e-12
        trust = np.minimum(1, _FULL_TRUST * np.median(misfits) / misfits)
        # Relative errors, not noise alone: colour is most sensitive where a band is dark.
        weights = trust[:, None] / scales**4
        weights /= weights.sum(axis=0)
    return instrument


def _lighting(residuals: Floats, light: Floats) -> Floats:
    """Each patch's light against the usual, from (N, B) tables in units of each band's own noise.

    A patch lies in its own way, over its own part of the flat. That moves all its bands alike, and
    would otherwise bend every passband to suit the few patches on its slope.
    """
    variances = 1 / (np.sum(light**2, axis=1) + 1e-12)
    seen = np.sum(light * residuals, axis=1) * variances
    # Student's t with four degrees of freedom, so that a wrong row cannot set the spread.
    totals = _LIGHTING_SPREADS + variances
    best = np.sum(np.log(totals) + 5 * np.log1p(seen**2 / totals / 4), axis=1).argmin()
    spread = _LIGHTING_SPREADS[best]
    return np.asarray(1 + (seen * spread / totals[best]).clip(-3 * spread**0.5, 3 * spread**0.5))


def _straight_line(responses: Floats, light: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each band's gain and shift that bring its responses nearest to the light."""
    mean = np.sum(weights * responses, axis=0)
    centred = responses - mean
    variance = np.sum(weights * centred**2, axis=0) + 1e-18 * responses.var()
    gain = np.sum(weights * centred * light, axis=0) / variance
    gain = np.where(gain == 0, 1.0, gain)
    return gain, np.sum(weights * light, axis=0) - gain * mean


def _noise_covariance(residuals: Floats, trust: Floats) -> Floats:
    """Shrunk towards independent bands, the more so the fewer patches there are for each."""
    count, bands = residuals.shape
    # Each band's fit has spent five degrees of freedom: gain, shift, curve, centre and width.
    covariance = (residuals.T * trust) @ residuals / trust.sum() * count / max(count - 5, 1)
    independence = min(1, bands / count)
    own = independence * covariance.diagonal() + 1e-12
    return np.asarray((1 - independence) * covariance + np.diag(own))
