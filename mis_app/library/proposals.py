"""A tolerance that follows a customer's decisions. Proposing one changes nothing."""

from dataclasses import dataclass

import numpy as np

from calibration.colorimetry import to_lab
from mis_app.errors import InputError
from mis_app.library.lot_list import lots_of
from mis_app.library.wording import is_simulated
from mis_app.qc.proposal import DecidedLot, Misjudged, Proposal, propose
from mis_app.qc.shade import ANOTHER_COLOUR_DELTA_E, side_word
from mis_app.records.measurement import Measurement
from mis_app.records.standard import Standard
from mis_app.records.tolerance import COMPONENTS, Tolerance
from mis_app.workspace.search_words import name_key
from mis_app.workspace.workspace import Workspace

_MOST_LOTS = 500


@dataclass(frozen=True)
class StandardProposal:
    standard: Standard
    proposal: Proposal
    left_out: int
    """Decided lots that do not tell which shades the customer takes."""
    simulated: bool

    @property
    def basis(self) -> str:
        counts = f"{self.proposal.accepted} accepted and {self.proposal.rejected} rejected lots"
        left_out = (
            " Left out as uneven, in doubt, judged under another tolerance, beyond a limit that "
            f"stays or of another colour: {self.left_out}."
        )
        said = "SIMULATED. " * self.simulated + f"Learned from {counts} of {self.standard.name}."
        return said + left_out * bool(self.left_out)

    @property
    def comparison(self) -> list[tuple[str, str, str]]:
        """A heading, the present tolerance's figure and the proposal's."""
        found, count = self.proposal, self.proposal.accepted + self.proposal.rejected

        def column(tolerance: Tolerance, wrong: Misjudged) -> list[str]:
            counts = str(wrong.passed_but_rejected), str(wrong.failed_but_accepted)
            return ["\n".join(self._limits(tolerance)), f"{wrong.total} of {count}", *counts]

        headings = "Limits", "Lots misjudged", "  passed, but rejected", "  failed, but accepted"
        present = column(self.standard.tolerance, found.present)
        return list(zip(headings, present, column(found.tolerance, found.held_out), strict=True))

    @property
    def advice(self) -> str:
        method = "For the proposal's count, each lot was judged by limits learned without it."
        if not self.proposal.is_better:
            return f"It does no better than the present tolerance, so keep that. {method}"
        return f"Agree it with the customer before you adopt it. {method}"

    def adopt(self, workspace: Workspace) -> Standard:
        found, seen = self.proposal, self.standard
        if not found.is_better:
            raise InputError(
                f"The proposal misjudges {found.held_out.total} lots, and the present tolerance "
                f"{found.present.total}, so that stays. Try again when more lots are decided."
            )
        return workspace.standards.revise(
            seen.id, tolerance=found.tolerance, reason=self.basis, seen=seen.revision
        )

    def _limits(self, tolerance: Tolerance) -> list[str]:
        lab = to_lab(self.standard.spectra.reflectance[0], tolerance.viewings[0])
        words = [""] * len(tolerance.lamp_limits) + [
            f" ({side_word(lab, each.quantity, each.sign)})" if each.quantity in COMPONENTS else ""
            for each in tolerance.side_limits
        ]
        further = map("".join, zip(tolerance.further_limits, words, strict=True))
        return [f"{tolerance.formula} up to {tolerance.limit:g}", *further]


def proposal_for(workspace: Workspace, standard: Standard) -> StandardProposal:
    """From the latest lots that have a decision. A lot that was measured again counts once."""
    rows = [r for r in lots_of(workspace, standard, 10**9) if r.counts and r.accepted is not None]
    oldest_first = [(workspace.measurements.load(r.id), r) for r in reversed(rows[:_MOST_LOTS])]
    latest = {_identity(lot): (lot, bool(row.accepted)) for lot, row in oldest_first}
    used = [(lot, accepted) for lot, accepted in latest.values() if _is_about_shade(lot)]
    decided = [_decided(*each) for each in used]
    found = propose(decided, standard.tolerance, one_colour=len(standard.spectra) == 1)
    simulated = standard.simulated or any(is_simulated(lot) for lot, _ in used)
    return StandardProposal(
        standard, found, len(latest) - found.accepted - found.rejected, simulated
    )


def _identity(lot: Measurement) -> tuple[str, str]:
    """In a file, each colour of a card may have its own "Dip 1"."""
    return name_key(lot.lot) or lot.id, lot.patches[0].name if lot.batch else ""


def _is_about_shade(lot: Measurement) -> bool:
    """What was taken under another tolerance, such as for a lining, must not loosen this one."""
    judged = lot.verdict and all(patch.verdict for patch in lot.patches if patch.reference)
    doubted = lot.withheld or lot.mark
    alike = all((patch.delta_e or 0) <= ANOTHER_COLOUR_DELTA_E for patch in lot.patches)
    return bool(judged and alike and not (lot.unevenness or doubted or lot.departure))


def _decided(lot: Measurement, accepted: bool) -> DecidedLot:
    pairs = np.array([(p.reference.reflectance, p.reflectance) for p in lot.patches if p.reference])
    return DecidedLot(pairs[:, 0], pairs[:, 1], accepted)
