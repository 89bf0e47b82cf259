"""Why a result has a note, no verdict or no number: a kind and its values, and their words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Self

_MOST_LISTED = 5
REMEDIES = {
    "placements": "Lay it again and add a placement.",
    "tie": "Measure the standard's own swatch and tie the standard to it.",
    "reference instrument": "Measure it on the spectrophotometer, or judge it by eye.",
}
_VERIFY = "Verify it on the Instrument page, or run the full setup."


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_LISTED:
        names = [*names[: _MOST_LISTED - 1], f"{len(names) - _MOST_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _measured_differently(settings: dict[str, list[str]], instruments: list[str | None]) -> str:
    differences = ", ".join(f"{name} {a} against {b}" for name, (a, b) in settings.items())
    ways = [f"under different conditions ({differences})"] if settings else []
    if any(instruments) and all(instruments):
        ways.append(f"on different instruments ({instruments[0]} against {instruments[1]})")
    elif instruments:
        unknown = "batch" if instruments[0] else "standard"
        ways.append(f"on what may be different instruments (the {unknown}'s is not recorded)")
    return (
        f"Standard and batch were measured {' and '.join(ways)}, "
        "which can account for part of the difference."
    )


def _check_failed(check: str, finding: str, routine: str = "") -> str:
    remedy = {
        "standardisation": "Standardise the booth",
        "repeatability": "Run the repeatability test on the Instrument page",
        "verification": "Verify the model on the Instrument page",
    }.get(routine, "Run the check again")
    doubted = "every model from the same cards" if routine == "verification" else "the booth"
    return (
        f"The check “{check}” failed, so {doubted} is in doubt. {finding} {remedy}: only a check "
        "taken after the failure brings verdicts back."
    )


def _another_colour(names: list[str]) -> str:
    subject = f"{names[0]} is" if len(names) == 1 else f"{len(names)} patches are"
    return f"{subject} another colour altogether. Check the sample and the standard."


def _too_close(names: list[str], remedy: str) -> str:
    return f"Too close to call: the booth's error could turn {_listed(names)}. {REMEDIES[remedy]}"


def _tied(date: str, days: int) -> str:
    age = {0: "the same day", 1: "1 day before"}.get(days, f"{days} days before")
    return f"Corrected by a tie to the standard's swatch, measured on {date} ({age})."


class Why(Enum):
    """Each has a code, which is stored and so never changes, and words, which may."""

    words: str | Callable[..., str]

    def __new__(cls, code: str, words: str | Callable[..., str] = "") -> Self:
        member = object.__new__(cls)
        member._value_, member.words = code, words
        return member

    def __call__(self, **values: Any) -> "Cause":
        return Cause(self, values)

    # What nothing acts on: a message of a calculation or a reader, or a note that 0.1.0 stored.
    MESSAGE = "message", "{text}"
    STORED_CAUTION = "stored caution", "{text}"

    SETUP_OUTDATED = "setup outdated", "The {changes} changed since the setup. Run the full setup."
    STANDARDISATION_OUTDATED = (
        "standardisation outdated",
        "The {changes} changed since the standardisation. Standardise.",
    )
    LAPSED = "lapsed", "The standardisation has lapsed: it lasts {hours:g} hours. Standardise."
    GREEN_FAILED = (
        "green tile failed",
        "The green tile check failed ({delta_e:.2f} ΔE*ab, limit {limit:g}). Clean the tiles and "
        "standardise.",
    )
    MODEL_OUTDATED = (
        "model outdated",
        "The {changes} changed since the model was trained. " + _VERIFY,
    )
    MODEL_UNVERIFIED = (
        "model unverified",
        "The imported model has not been verified on this booth. " + _VERIFY,
    )
    MODEL_OFF = (
        "model off",
        "The model is off by {delta_e:.2f} CMC(2:1) on the verification card, and the limit is "
        "{limit:g}. Choose another on the Instrument page.",
    )
    MODEL_ROUGH = (
        "model rough",
        "The model is off by {delta_e:.2f} CMC(2:1) on held-out swatches, and the limit for "
        "verdicts is {limit:g}. Train on more swatches, with measured spectra, darks and whites.",
    )

    CHECK_FAILED = "check failed", _check_failed
    TILE_OVERDUE = "tile overdue", "The white tile's certificate was due on {due}: have it renewed."
    WAITING = (
        "waiting",
        "The shared library is out of reach, so this waits on the booth. MIS sends it when the "
        "library is back.",
    )
    STANDARD_UNCHECKED = (
        "standard unchecked",
        "Judged against this booth's copy of the standard, revision {revision}, which may be out "
        "of date.",
    )
    STANDARD_CHANGED = (
        "standard changed",
        "Judged against revision {revision} of the standard, which was at revision {latest} when "
        "this was stored. Measure the lot again if the change matters.",
    )
    STANDARD_LOST = (
        "standard lost",
        "Judged against revision {revision} of the standard, which the library no longer had when "
        "this was stored. It is not among that standard's lots, so measure the lot again.",
    )
    BEFORE_FAILED_CHECK = (
        "before failed check",
        "Measured between the last good check of the booth and a failed one ({check}). Measure "
        "the lot again if it matters.",
    )

    REASON_NEEDED = (
        "reason needed",
        "This is not the standard's own tolerance. Give your name and a reason for using it.",
    )

    NO_LIGHT = "no light", "The camera sees no light. Take off the lens cap and check the lamp."
    TRAP_LIT = (
        "light in the trap",
        "There is light in the black trap. Close the booth, keep the sample clear of the trap, "
        "and measure again.",
    )
    STRIP_COVERED = (
        "strip covered",
        "The white strip is covered or dirty. Keep the sample clear of it and measure again.",
    )
    WRONG_FILTER = (
        "wrong filter",
        "A wrong filter was in the light path at {bands} nm. Measure again; if it repeats, check "
        "the wheel and that each filter is in its slot.",
    )
    OPAQUE_SLOT_MISSED = (
        "opaque slot missed",
        "Light reaches the camera during the dark frames: the wheel missed its opaque slot, or the "
        "booth is open. Close it and measure again; if it repeats, check the wheel and that slot.",
    )
    LAMP_FAILING = (
        "lamp failing",
        "The light faded or grew during the sweep, which is the sign of a failing lamp. Measure "
        "again; if it repeats, check the lamp and standardise.",
    )
    LIGHT_JUMPED = (
        "light jumped",
        "The light at {bands} nm is out of line with the other bands: the wheel stopped between "
        "two filters, or the lamp flickered. Measure again; if it repeats, check both.",
    )
    LAMP_CHANGED = (
        "lamp changed",
        "The lamp gives {light:.0%} of the light that it gave at standardisation. Check the lamp "
        "and that the white strip is clear, then standardise.",
    )
    SAMPLE_MOVED = (
        "sample moved",
        "The sample moved or was changed during the sweep. Let it lie still and measure again.",
    )

    EMPTY_UNDER_REGIONS = "empty", "The booth looks empty, so the regions may lie on its floor."
    REGION_ON_FLOOR = (
        "region on floor",
        "No verdict: {name} lies on the booth's floor. Move it, or the sample.",
    )
    STRIP_IN_VIEW = (
        "strip in view",
        "No verdict: this export does not say where its booth's white strip and black trap are. "
        "Draw a region on the sample, or export the lot again.",
    )
    SWAPPED = "swapped", "{names} seem to be swapped."
    NOTHING_EVEN = (
        "nothing even",
        "No even area of one colour was found. Choose Print or Yarn as the kind of sample, or "
        "draw a region.",
    )
    REGIONS_DRAWN = "regions drawn", "Only the regions that the operator chose were judged."
    COLOURS_NOT_JUDGED = (
        "colours not judged",
        "It cannot pass: no region is compared with {names}. Draw one, or find the sample again.",
    )
    BACKING_UNCLEAR = (
        "backing unclear",
        "No verdict: the white, grey or black surround may be a backing, or the lot itself with "
        "something on it. Say which, once for this standard.",
    )
    CARD_UNCLEAR = (
        "card unclear",
        "No verdict: either of the two colours could be the yarn. Say whether its card is the "
        "lighter or the darker, once for this standard.",
    )
    FOREIGN_COLOURS = (
        "foreign colours",
        "It cannot pass: {share:.0%} of the print is in colours that the standard does not have.",
    )
    SPARE_COLOURS = (
        "spare colours",
        "It cannot pass: the standard has no match for {count} of the print's colours. If that is "
        "a backing or a shadow, declare the backing or give the number of colours.",
    )
    CHANGED_PLACES = (
        "changed places",
        "It cannot pass: {names} seem to have changed places in the design.",
    )
    NO_WHITE = (
        "no white",
        "It cannot pass: the tolerance limits whiteness or tint, and no colour that was judged has "
        "a white standard. Take those limits off, or measure the white too.",
    )
    UNEVEN = (
        "uneven",
        "{name} is uneven: parts of it are {delta_e:.2f} ΔE apart, and the limit is {limit:g}.",
    )
    MISSING_COLOURS = (
        "missing colours",
        "No verdict: the print shows {found} of the standard's {count} colours, and lacks "
        "{names}. Move the sample, or give the number of colours.",
    )
    TINTED_LINES = (
        "tinted lines",
        "Fine lines are tinted by their neighbours: {names}. An estimate of up to {delta_e:.1f} "
        "CMC was taken off, so they are less certain. Use less binning if you can.",
    )
    MARKS_LEFT_OUT = (
        "marks left out",
        "A sticker, fibre or stain is left out of the colour of {names}, so the lot cannot pass. "
        "Take it off and measure again, or draw the regions.",
    )
    YARN_MASKED = (
        "yarn masked",
        "Masked out of {name}: background and holes {background:.1f} %, edges {edge:.1f} %, "
        "shadows {shadow:.1f} %, glints {glint:.1f} %.",
    )
    NO_SCALE = "no scale", "No uniformity: this image has no scale in millimetres."
    NO_UNIFORMITY = "no uniformity", "No uniformity for {count} of the patches. {name}: {text}"
    FRAMES_DROPPED = "frames dropped", "No uniformity: it needs the raw frames, which were dropped."
    BINNED = "binned", "Measured in blocks of {side_px} x {side_px} pixels, to fit memory."
    UNCALIBRATED = (
        "uncalibrated",
        "This image is not calibrated reflectance, so it gives no colour, numbers or verdict. "
        "Open it with a model that was trained on its camera, or with its wavelengths and white "
        "level.",
    )

    BATCH_UNLIKE = (
        "batch unlike",
        "The batch was measured with {settings}. Ask for it to be measured as the standard was.",
    )
    BATCH_UNPAIRED = (
        "batch unpaired",
        "The card does not have exactly one colour named “{name}”. Give its colours names of their "
        "own, and import it again.",
    )
    UNDATED = "undated", "Its file gives no date, so the time shown is when MIS stored the result."

    ROLL_REJECTED = "roll rejected", "Rejected."
    ROLL_FAILED = "roll failed", "Failed, and not accepted."
    ROLL_UNJUDGED = "roll unjudged", "No verdict, and not accepted."
    ROLLS_MEASURED_AGAIN = "rolls measured again", "Only the last measurement of {names} counts."
    ROLL_SHIPPED = (
        "roll shipped",
        "A roll of this name has shipped. If this is another roll, give it another name.",
    )
    STRAY_ROLLS = (
        "stray rolls",
        "Far from the shade, and perhaps of another standard: {names}. Check before packing.",
    )
    UNEVEN_ROLLS = "uneven rolls", "Cuttings of one roll differ by more than the limit in {names}."
    MIXED_INSTRUMENTS = (
        "mixed instruments",
        "The rolls were measured on different instruments ({names}), which can account for part "
        "of their differences.",
    )
    ROLLS_OF_SEVERAL_MODELS = (
        "rolls of several models",
        "Another booth or model measured {names}, which can account for part of their "
        "differences. Measure all the rolls on one booth, or recompute the older lots.",
    )
    DOUBTED_ROLLS = (
        "doubted rolls",
        "The booth failed a check after it measured {names}. Measure them again before packing.",
    )
    PIECE_CLIPPED = (
        "piece clipped",
        "A piece is too bright for the camera. Smooth away glints, or standardise.",
    )
    PIECES_TOUCH = (
        "pieces touch",
        "Some pieces touch, or one is not a rectangle. Lay them flat and 5 mm apart, or mark each "
        "with a box.",
    )
    PIECE_COUNT = (
        "piece count",
        "MIS looks for the {names}, and the number of pieces that it sees is {found}. Lay out just "
        "these, 5 mm apart, or mark each. Cloth as dark as the floor needs a box.",
    )
    STRIPS_UNCLEAR = (
        "strips unclear",
        "MIS cannot tell which pieces are the multifibre strips. Mark them.",
    )
    NOT_WHITE = "not white", "The {name} is not white. Check that it is there, or mark it."
    CLEAN_CLOTH_STAINED = (
        "clean cloth stained",
        "Both cloths have a stain. Grade one rubbed cloth at a time beside a clean one, or mark a "
        "clean part with a box.",
    )
    CLOTH_PATCHY = (
        "cloth patchy",
        "Parts of the {name} would get different grades. Lay it flat, or mark the part to grade "
        "with a box. After a light test, that is the exposed part.",
    )
    FIBRE_PATCHY = (
        "fibre patchy",
        "Parts of the {fibre} of the {name} would get different grades. Check that the strip has "
        "six whole fibres. Then mark just those with a box, without the selvedges.",
    )
    BAD_MARK = (
        "bad mark",
        "The mark for the {name} is too small, or is not on a piece of its own. Mark it again, "
        "with a box.",
    )
    NOT_PLAIN = (
        "not plain",
        "The untested cloth is not of one colour. Grade it as a print, or mark both pieces with "
        "boxes to grade what is in them as one colour.",
    )
    PRINTS_DIFFER = (
        "prints differ",
        "The two pieces of the print do not show enough of the same colours. Cut them from the "
        "same part of the design, or grade one colour at a time by marking it with boxes.",
    )
    STRIP_CUT_OFF = (
        "strip cut off",
        "A strip reaches the edge of the picture. Move it in, so that all six fibres show.",
    )
    STRIP_UNEVEN = (
        "strip uneven",
        "A fibre of the {name} shows something else too, such as the floor or a label. Lay it "
        "straight and flat, or mark a clean part of its whole length with a box.",
    )
    STRIP_LENGTHS = (
        "strip lengths",
        "The two strips differ in length, so one may lack a fibre. Lay both out whole and flat.",
    )
    ORDER_UNKNOWN = (
        "order unknown",
        "MIS cannot tell which way round the {name} lies. Say at which end its {fibre} is.",
    )
    STRIP_LOOKS_TURNED = (
        "strip looks turned",
        "One strip lies the other way round, or the test has bleached its wool or stained its "
        "acetate. Say at which end the tested strip's wool is.",
    )
    STRIPS_EXCHANGEABLE = (
        "strips exchangeable",
        "Either strip could be the untested one, and they lie different ways round. Mark the "
        "untested strip, or lay both the same way round and measure again.",
    )
    UNLIKE_CLOTHS = (
        "unlike cloths",
        "The tested cloth is another colour altogether. Check that both pieces are of one cloth.",
    )
    BORDERLINE_GRADE = (
        "borderline grade",
        "On the edge of the required grade: {names}. Measure again, or judge with the grey scale.",
    )
    NO_ROLL_LISTED = (
        "no roll listed",
        "The list names none of these rolls. Its column Lot or Roll must have their names.",
    )
    NO_LENGTH = "no length", "The list of lengths has no entry for {names}."

    MEASURED_DIFFERENTLY = "measured differently", _measured_differently
    TOO_CLOSE = "too close", _too_close
    TIED = "tied", _tied
    PROFILED = "profiled", "Corrected with the profile “{name}”."
    TIE_LAPSED = (
        "tie lapsed",
        "The standard's swatch was measured with another model, so the booth's error does not "
        "cancel. Measure the swatch again and tie the standard to it.",
    )
    PROFILE_LAPSED = (
        "profile lapsed",
        "The profile “{name}” was learned with another model or specular setting, and was not "
        "used. Learn it again.",
    )
    WIDENED = (
        "widened",
        "The uncertainty allows for {reasons}. A tie or a profile would remove that part.",
    )
    SIMULATED_STANDARD = "simulated standard", "The standard comes from a simulated booth."
    ANOTHER_COLOUR = "another colour", _another_colour
    FLUORESCENT = (
        "fluorescent",
        "Reflectance reaches {percent:.1f} % at {wavelength_nm:g} nm, so the sample may be "
        "fluorescent. The result holds for the lamp it was measured under; other illuminants and "
        "whiteness are indicative.",
    )
    PLACEMENTS_CANCEL = (
        "placements cancel",
        "It cannot pass: a placement is further from the average than the tolerance allows. Drop "
        "it only if it was badly laid.",
    )
    PLACEMENTS_DISAGREE = (
        "placements disagree",
        "The placements disagree: one is {delta_e:.2f} ΔE from their average.",
    )


BACKING_QUESTIONS = Why.BACKING_UNCLEAR, Why.CARD_UNCLEAR
BARS_A_PASS = frozenset(
    {
        Why.PLACEMENTS_CANCEL,
        Why.COLOURS_NOT_JUDGED,
        Why.FOREIGN_COLOURS,
        Why.SPARE_COLOURS,
        Why.CHANGED_PLACES,
        Why.MARKS_LEFT_OUT,
        Why.NO_WHITE,
    }
)
BARS_A_VERDICT = frozenset(
    {
        Why.REGION_ON_FLOOR,
        Why.STRIP_IN_VIEW,
        Why.BACKING_UNCLEAR,
        Why.CARD_UNCLEAR,
        Why.MISSING_COLOURS,
    }
)
CURED_BY_STANDARDISING = frozenset(
    {Why.STANDARDISATION_OUTDATED, Why.LAPSED, Why.GREEN_FAILED, Why.CHECK_FAILED}
)


@dataclass(frozen=True)
class Cause:
    """Made by calling its kind, as in `Why.LAPSED(hours=8)`. An error may carry one."""

    kind: Why
    values: dict[str, Any] = field(hash=False)
    """What JSON can hold, so lists and not tuples."""

    @staticmethod
    def of(problem: Exception | str) -> "Cause":
        carried = problem.args[0] if isinstance(problem, Exception) and problem.args else None
        return carried if isinstance(carried, Cause) else Why.MESSAGE(text=str(problem))

    def __str__(self) -> str:
        if callable(words := self.kind.words):
            return words(**self.values)
        values = self.values.items()
        return words.format(**{k: _listed(v) if isinstance(v, list) else v for k, v in values})
