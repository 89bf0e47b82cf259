"""The models in a workspace: keeping one, training one again, and choosing one for a result."""

from calibration.models import Model
from mis_app.analysis.capture import NamedModel
from mis_app.analysis.training import train_on_cards
from mis_app.errors import InputError
from mis_app.formats.model_file import digest_of
from mis_app.records.calibration import Identity, Training
from mis_app.records.measurement import Measurement
from mis_app.workspace.workspace import Workspace


def add_imported(workspace: Workspace, booth: str, named: NamedModel, identity: Identity) -> int:
    record = Training(
        identity=identity,
        method=named.model.method,
        held_out_delta_e=named.model.report.mean_delta_e,
        cards=(),
        verification=None,
        imported_from=named.name,
    )
    return workspace.calibrations.add(booth, record, model=named.model, in_force=False)[0]


def keep(workspace: Workspace, named: NamedModel) -> int:
    """A model for files stands for its camera, and is stored once however many lots use it."""
    camera = f"files {digest_of(named.model)}"
    known = workspace.calibrations.history(camera, Training)
    return known[0][0] if known else add_imported(workspace, camera, named, {})


def retrain(workspace: Workspace, model_id: int, method: str) -> int:
    """Train on a model's stored cards with another method. The model in force stays in force."""
    store = workspace.calibrations
    training = store.load(Training, model_id).record
    if not training.cards:
        raise InputError("An imported model has no stored cards. Choose one that was trained here.")
    model = train_on_cards(training.cards, store.load_model(model_id).centres_nm, method)
    record = training.model_copy(
        update={
            "method": method,
            "held_out_delta_e": model.report.mean_delta_e,
            "taken_after": store.taken_after(Training, model_id),
        }
    )
    return store.add(store.booth_of(model_id), record, model=model, in_force=False)[0]


def model_in_words(workspace: Workspace, model_id: int) -> str:
    training = workspace.calibrations.load(Training, model_id).record
    if training.imported_from:
        return f"{training.method}, imported from {training.imported_from}"
    return f"{training.method}, {typical_error(training)}"


def typical_error(training: Training) -> str:
    return f"typically {training.held_out_delta_e:.2f} ΔE off on its training material"


def other_models(workspace: Workspace, result: Measurement) -> dict[int, str]:
    """Those of the booth that took it, newest first, each in words."""
    store, (own_id, _) = workspace.calibrations, _booth_records(result)
    return {
        model_id: f"{model_in_words(workspace, model_id)}, {created.astimezone():%Y-%m-%d %H:%M}"
        for model_id, created in store.history(store.booth_of(own_id), Training)
        if model_id != own_id
    }


def other_model(
    workspace: Workspace, result: Measurement, model_id: int | None, method: str | None
) -> tuple[int, Model]:
    """The one asked for, or else the one in force, if it could have given this result a verdict."""
    store, (own_id, standardisation_id) = workspace.calibrations, _booth_records(result)
    if method:
        model_id = retrain(workspace, own_id, method)
    elif model_id is None:
        model_id = (store.in_force(store.booth_of(own_id)) or [own_id])[-1]
    if model_id not in (models := other_models(workspace, result)):
        others = [f"{number} ({words})" for number, words in models.items()]
        problem = "is the one it has" if model_id == own_id else "is not a model of its booth"
        remedy = f"Choose {'; or '.join(others[:5])}." if others else "Train another model first."
        raise InputError(f"{result.id}: model {model_id} {problem}. {remedy}")
    model, then = store.load_model(model_id), store.standardisation_facts(standardisation_id)
    if doubt := store.load(Training, model_id).record.distrust(model, then.identity):
        raise InputError(f"Model {model_id} cannot be used for {result.id}. {doubt}")
    if failed := store.doubt_on_model(model_id):
        raise InputError(f"Model {model_id} cannot be used for {result.id}. {failed.cause}")
    return model_id, model


def _booth_records(result: Measurement) -> tuple[int, int]:
    if result.booth and result.model_id is None and not result.source:
        raise InputError(f"{result.id} was measured on {result.booth}. Recompute it there.")
    if result.model_id is None or result.standardisation_id is None:
        raise InputError(
            f"{result.id} was measured from files. Measure them again with the other model."
        )
    return result.model_id, result.standardisation_id
