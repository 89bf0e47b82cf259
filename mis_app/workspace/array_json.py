"""A document that holds arrays, as JSON text and an .npz file beside it."""

import json
from pathlib import Path
from tokenize import TokenError
from typing import Any, TypeVar

import numpy as np

from calibration.pixels.mapped import mapped
from mis_app.errors import InputError
from mis_app.files import replacing
from mis_app.formats.stored import StoredFormat
from mis_app.formats.user_files import ZIP_DAMAGE

M = TypeVar("M")


def dump(form: StoredFormat[M], value: M, arrays_path: Path) -> str:
    arrays: dict[str, Any] = {}

    def set_aside(array: object) -> dict[str, str]:
        arrays[name := f"array{len(arrays)}"] = array
        return {"$array": name}

    text = json.dumps(form.dump(value), default=set_aside, allow_nan=False)
    with replacing(arrays_path) as temporary:
        np.savez(temporary, allow_pickle=False, **arrays)
    return text


def load(form: StoredFormat[M], text: str, arrays_path: Path) -> M:
    try:
        with arrays_path.open("rb") as file, np.load(file) as arrays:
            tree = json.loads(
                text, object_hook=lambda d: mapped(arrays[d["$array"]]) if "$array" in d else d
            )
        return form.load(tree)
    except (OSError, KeyError, TokenError, *ZIP_DAMAGE) as error:
        raise InputError(
            f"{arrays_path} is missing or damaged. Restore it from a backup, or calibrate again."
        ) from error
