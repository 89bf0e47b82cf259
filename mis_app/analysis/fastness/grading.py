"""Grade one picture, with whatever the operator has said about its pieces."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from calibration.colorimetry import to_lab
from calibration.pixels.regions import Point, Region
from mis_app.analysis.capture import Capture
from mis_app.analysis.fastness import pairs as finding
from mis_app.analysis.fastness.outlines import Outline, Overview
from mis_app.analysis.fastness.pairs import ColourPair
from mis_app.analysis.fastness.roles import assign_roles, refuse_exchangeable
from mis_app.analysis.fastness.strips import Side
from mis_app.errors import RefusedError
from mis_app.formats.user_files import one_line
from mis_app.qc.cautions import fluorescence_caution
from mis_app.qc.grey_scales import grade_of, rating_of, verdict_of
from mis_app.records.causes import Cause, Why
from mis_app.records.fastness import (
    CLOTHS,
    PIECES,
    RUBBING_CLOTHS,
    STRIPS,
    FastnessMethod,
    FastnessTest,
    Graded,
    LaidPiece,
)
from mis_app.records.tolerance import Verdict

_LEAST_SIDE_PX = 12
# In ΔE*ab, twice grade 1.
_ANOTHER_CLOTH = 27.0


@dataclass(frozen=True)
class Marks:
    """The operator's corrections, by the piece's role."""

    places: Mapping[str, tuple[Point, ...]] = field(default_factory=dict)
    """A point on a piece that was found, or two opposite corners of a box, in pixels."""
    last_ends: Mapping[str, Side] = field(default_factory=dict)
    """Where a strip's last fibre is."""


@dataclass(frozen=True)
class Grading:
    pieces: tuple[LaidPiece, ...]
    """As far as they are known. One whose role is not has none."""
    test: FastnessTest | None = None
    """Still without its picture and the operator's words."""
    problem: Cause | None = None


def grade_picture(
    capture: Capture, overview: Overview, method: FastnessMethod, marks: Marks
) -> Grading:
    if capture.refused:
        return Grading((), problem=capture.refused)
    roles: dict[str, Outline] = {}
    pairs: list[ColourPair] = []
    problem = None
    try:
        for role in PIECES[method.kind]:
            if role in marks.places:
                roles[role] = _marked(overview, role, marks.places[role], roles)
        roles = assign_roles(overview, method.kind, roles)
        if CLOTHS[0] in roles and method.printed:
            pairs += finding.print_pairs(capture, roles[CLOTHS[0]], roles[CLOTHS[1]])
        elif CLOTHS[0] in roles:
            untested, tested = (roles[role] for role in CLOTHS)
            pairs.append(finding.plain_pair(capture, overview, untested, tested))
        if STRIPS[0] in roles:
            roles |= finding.oriented_strips(
                capture, overview, roles, method.multifibre, marks.last_ends
            )
            untested, tested = (roles[role] for role in STRIPS)
            if not marks.places.keys() & STRIPS:
                refuse_exchangeable(overview, untested, tested)
            pairs += finding.fibre_pairs(capture, overview, untested, tested, method.multifibre)
        if RUBBING_CLOTHS[0] in roles:
            clean, rubbed = (roles[role] for role in RUBBING_CLOTHS)
            pairs.append(finding.spot_pair(capture, overview, clean, rubbed))
    except RefusedError as error:
        problem = Cause.of(error)
    said = {*marks.places, *marks.last_ends}
    pieces = tuple(
        LaidPiece(role=role, region=Region.polygon(each.corners), by_operator=role in said)
        for role, each in roles.items()
    )
    if problem:
        spare = [
            LaidPiece(role="", region=Region.polygon(each.corners))
            for each in overview.outlines
            if not any(each.holds(known.centre) for known in roles.values())
        ]
        return Grading((*pieces, *spare), problem=problem)
    return Grading(pieces, _test(capture, method, pieces, pairs))


def _marked(
    overview: Overview, role: str, points: tuple[Point, ...], others: Mapping[str, Outline]
) -> Outline:
    if len(points) == 1:
        piece = next((each for each in overview.outlines if each.holds(np.array(points[0]))), None)
    else:
        rows, columns = overview.image.sample_area.slices(overview.image.shape)
        (left, top), (right, bottom) = np.sort(points, axis=0).clip(
            (columns.start, rows.start), (columns.stop - 1, rows.stop - 1)
        )
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        piece = Outline.of(corners, is_drawn=True)
    if (
        piece is None
        or not piece.is_rectangle
        or piece.width < _LEAST_SIDE_PX
        or any(each.holds(piece.centre) or piece.holds(each.centre) for each in others.values())
    ):
        raise RefusedError(Why.BAD_MARK(name=role))
    return piece


def _test(
    capture: Capture, method: FastnessMethod, pieces: tuple[LaidPiece, ...], pairs: list[ColourPair]
) -> FastnessTest:
    grades, unlike = [], []
    for pair in pairs:
        before, after = to_lab([pair.untested, pair.tested])
        rating = rating_of(pair.scale, before, after)
        required = method.required_change if pair.scale == "change" else method.required_staining
        if pair.scale == "change" and np.linalg.norm(after - before) > _ANOTHER_CLOTH:
            unlike.append(pair.name)
        grades.append(
            Graded(
                name=pair.name,
                scale=pair.scale,
                untested=tuple(pair.untested.tolist()),
                tested=tuple(pair.tested.tolist()),
                areas=pair.areas,
                rating=rating,
                grade=grade_of(pair.scale, rating),
                required=required,
                verdict=None if capture.withheld else verdict_of(pair.scale, rating, required),
            )
        )
    doubtful = [each.name for each in grades if each.verdict == Verdict.WARN]
    remarks = [
        capture.withheld,
        *capture.remarks,
        Why.UNLIKE_CLOTHS() if unlike else None,
        Why.BORDERLINE_GRADE(names=doubtful) if doubtful else None,
        fluorescence_caution(np.max([(p.untested, p.tested) for p in pairs], axis=(0, 1))),
    ]
    calibration = capture.calibration
    return FastnessTest(
        simulated=capture.simulated,
        remarks=tuple(filter(None, remarks)),
        method=method,
        conditions=capture.conditions,
        source=one_line(capture.files.path.resolve().name) if capture.files else "",
        setup_id=calibration.setup.id if calibration else None,
        standardisation_id=calibration.standardisation.id if calibration else None,
        model_id=calibration.training.id if calibration else None,
        withheld=capture.withheld,
        pieces=pieces,
        grades=tuple(grades),
        image_width=capture.image.shape[1],
    )
