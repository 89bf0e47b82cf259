"""A whole workspace in one zip file, and back."""

import json
import re
import shutil
import sys
import zipfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO

from sqlalchemy import select

from mis_app import __version__
from mis_app.errors import InputError, option_hint
from mis_app.files import (
    DATABASE_FILE,
    PARTIAL,
    STORED_FOLDERS,
    replacing,
    scratch_folder,
    sync_folder,
)
from mis_app.folders import default_booth_file, default_workspace
from mis_app.formats.user_files import ZIP_DAMAGE, naming, safe_file_name
from mis_app.progress import Progress, unreported
from mis_app.workspace import tables
from mis_app.workspace.damage import damaged_entries
from mis_app.workspace.file_checksums import FileChecksums
from mis_app.workspace.local_database import LocalDatabase
from mis_app.workspace.stored_files import damage_to_file
from mis_app.workspace.workspace import Workspace

VERSION = 1
_MANIFEST = "mis-backup.json"
BOOTH_FILE = "booth.toml"
DAMAGED = "-damaged"
"""Ends the name of the backup of a workspace with damage."""
_MEMBER = re.compile(
    r"(?:(?:records|pictures|frames)/|(?=[^/]*\.toml$))(?P<name>[^/.][^/]*)"
    # Imported images keep the names that their maker gave them.
    r"|imports(?:/[^/.][^/]*)+"
)
_LARGE_FOLDERS = ("frames", "imports")
_CHUNK_BYTES = 1 << 22


def back_up(
    workspace: Workspace,
    path: Path,
    progress: Progress = unreported,
    *,
    frames: bool = True,
    booth_file: Path | None = None,
    lean: bool = False,
) -> Path | None:
    """The database as of one moment, then the files, which never change once a row names them.

    Returns the booth file that went in: the one given, or else the workspace's or the default.
    `lean` leaves out the images of past standardisations, which only raw frames need. If anything
    is damaged, `path` is kept as it was, and the backup goes beside it under another name.
    """
    if path.suffix.lower() != ".zip":
        raise InputError(f"{path}: the name of a backup must end in .zip.")
    if booth_file and not booth_file.is_file():
        raise InputError(f"{booth_file}: there is no such booth file. Check the path.")
    booth_file = booth_file or usual_booth_file(workspace.folder)
    if _is_unused(workspace.local) and _holds_work(path):
        raise InputError(
            f"{workspace.folder} holds nothing, so {path}, which holds work, was kept. Check "
            f"that this is the right workspace{option_hint('--workspace')}, or restore that "
            "backup, or choose another name."
        )
    progress("Backing up", 0.0)
    with replacing(path) as temporary:
        left_out = _past_standardisations(workspace.local) if lean else set()
        damage = _write(workspace, temporary, progress, frames, left_out, booth_file)
        if damage:
            with replacing(damaged_copy_of(path)) as aside:
                temporary.replace(aside)
            raise InputError(
                f"{' '.join(damage[:3])} So {path} was not written, and what there is went to "
                f"{damaged_copy_of(path).name}. Keep your earlier backups, and see “Damage” in "
                f"the manual{option_hint('or run `mis doctor`')}."
            )
    return booth_file


def _is_unused(database: LocalDatabase) -> bool:
    kept = [tables.records, tables.standards, tables.measurements, tables.worksheets]
    kept += tables.tolerance_templates, tables.waiting, tables.stored_files
    return not any(database.rows(select(*table.primary_key).limit(1)) for table in kept)


def _holds_work(path: Path) -> bool:
    """A workspace that was lost comes back empty, and the nightly backup must not follow it."""
    try:
        with zipfile.ZipFile(path) as backup, backup.open(_MANIFEST) as manifest:
            return not json.loads(manifest.read(10_000)).get("unused")
    except RuntimeError:
        # Someone packed it again, or gave it a password. Another program can still open it.
        return True
    except (OSError, KeyError, AttributeError, *ZIP_DAMAGE):
        return False


def damaged_copy_of(path: Path) -> Path:
    return path.with_stem(path.stem + DAMAGED)


def _write(
    workspace: Workspace,
    path: Path,
    progress: Progress,
    frames: bool,
    left_out: set[str],
    booth_file: Path | None,
) -> list[str]:
    """Returns the damage that it met."""
    with (
        scratch_folder(path.parent) as scratch,
        zipfile.ZipFile(path, "w") as backup,
    ):
        workspace.local.copy_to(Path(scratch, DATABASE_FILE))
        try:
            snapshot = LocalDatabase(scratch)
            damage = damaged_entries(snapshot, workspace.folder)
        except InputError as error:
            cause = str(error).replace(str(scratch), str(workspace.folder))
            raise InputError(f"No backup was written. {cause}") from error
        found = _files_of(workspace.folder, frames=frames)
        files = {name: file for name, file in found.items() if name not in left_out}
        files |= {BOOTH_FILE: booth_file} if booth_file else {}
        for index, (name, file) in enumerate(files.items()):
            # Another copy of MIS may have just dropped these frames.
            with suppress(FileNotFoundError):
                _add(backup, name, file, progress, index / len(files))
        copied = {member.filename: member.CRC for member in backup.infolist()}
        kept, live = FileChecksums(snapshot).kept(), FileChecksums(workspace.local)
        for name, crc in kept.items():
            wanted = name not in left_out and (frames or not name.startswith(_LARGE_FOLDERS))
            if name in copied:
                damage += filter(None, [damage_to_file(workspace.folder, name, crc, copied[name])])
            elif wanted:
                damage += filter(None, [live.damage(name, crc)])
        if absent := kept.keys() - copied.keys():
            FileChecksums(snapshot).forget(*(Path(scratch, name) for name in absent))
        _add(backup, DATABASE_FILE, snapshot.path, progress, 1.0)
        manifest = {"version": VERSION, "software": __version__, "files": len(copied) + 1}
        manifest["unused"] = _is_unused(snapshot)
        created = datetime.now().astimezone().isoformat()
        backup.writestr(_MANIFEST, json.dumps(manifest | {"created": created}))
    return damage


def _add(backup: zipfile.ZipFile, name: str, file: Path, progress: Progress, done: float) -> None:
    with file.open("rb") as source, backup.open(name, "w", force_zip64=True) as target:
        _copy(source, target, progress, "Backing up", done)


def _past_standardisations(database: LocalDatabase) -> set[str]:
    records, in_force = tables.records.c, select(tables.in_force.c.record)
    past = records.kind == "standardisation", records.id.not_in(in_force)
    return {
        f"records/{row[0]}.npz" for row in database.rows(select(records.file_stem).where(*past))
    }


def usual_booth_file(folder: Path) -> Path | None:
    is_demo = folder == default_workspace(simulated=True)
    candidates = () if is_demo else (folder / BOOTH_FILE, default_booth_file())
    return next((file for file in candidates if file.is_file()), None)


def _files_of(folder: Path, *, frames: bool) -> dict[str, Path]:
    patterns = [
        "*.toml",
        *(f"{n}/**/*" for n in STORED_FOLDERS if frames or n not in _LARGE_FOLDERS),
    ]
    return {
        name: file
        for pattern in patterns
        for file in sorted(folder.glob(pattern))
        if _has_a_place(name := file.relative_to(folder).as_posix())
        and file.suffix != ".zip"
        and file.is_file()
    }


def _has_a_place(member: str) -> bool:
    """One rule for a backup and a restore, so that what is written can be read."""
    match = _MEMBER.fullmatch(member)
    return match is not None and (
        not match["name"] or safe_file_name(match["name"]) == match["name"]
    )


def restore(path: Path, folder: Path, progress: Progress = unreported) -> Workspace:
    """Into a folder that is missing or empty, or a workspace in which nothing is stored yet."""
    _require_vacant(folder)
    with naming(path):
        try:
            with zipfile.ZipFile(path) as backup:
                members = _checked_members(backup)
                folder.mkdir(parents=True, exist_ok=True)
                if (needed := sum(m.file_size for m in members)) > shutil.disk_usage(folder).free:
                    raise InputError(f"needs {needed / 1e6:,.0f} MB. Make room in {folder}.")
                with scratch_folder(folder) as scratch:
                    _unpack(backup, members, scratch, progress)
                    _require_vacant(folder)
                    # The database goes last, so that no row is ever without its files.
                    names = [entry.name for entry in scratch.iterdir()]
                    for name in sorted(names, key=lambda name: name == DATABASE_FILE):
                        if (folder / name).is_dir():
                            (folder / name).rmdir()
                        Path(scratch, name).replace(folder / name)
                    sync_folder(folder)
        except ZIP_DAMAGE as error:
            raise InputError(
                f"is damaged or is not a MIS backup ({error}). Use another."
            ) from error
        except OSError as error:
            raise InputError(
                f"could not be restored: {error.strerror}. Check the path, and the room on the "
                "disk."
            ) from error
    return Workspace(folder)


def install_booth_file(workspace: Workspace, path: Path) -> Path | None:
    """Move a restored booth file to `path`, unless another is there. Returns where it now is."""
    restored = workspace.folder / BOOTH_FILE
    if not restored.is_file():
        return None
    if path.exists() and (path.samefile(restored) or path.read_bytes() != restored.read_bytes()):
        return restored
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, own=True) as temporary:
        shutil.copyfile(restored, temporary)
    restored.unlink()
    return path


def _checked_members(backup: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    if not {_MANIFEST, DATABASE_FILE} <= set(backup.namelist()):
        raise InputError(
            f"is not a MIS backup. Choose one that MIS wrote{option_hint('`mis backup`')}."
        )
    with backup.open(_MANIFEST) as file:
        manifest = json.loads(file.read(10_000))
    version = manifest.get("version") if isinstance(manifest, dict) else None
    if version != VERSION:
        raise InputError(
            f"is a version {version} backup, and this MIS reads version {VERSION}. Update MIS."
        )
    members = [m for m in backup.infolist() if m.filename != _MANIFEST and not m.is_dir()]
    for member in members:
        if member.filename != DATABASE_FILE and not _has_a_place(member.filename):
            raise InputError(
                f"holds {member.filename[:80]!r}, which has no place in a workspace. Nothing was "
                "restored. Use a backup that MIS wrote."
            )
    if manifest.get("files", len(members)) != len(members):
        raise ValueError("some of its files are lost")
    return members


def _unpack(
    backup: zipfile.ZipFile, members: list[zipfile.ZipInfo], folder: Path, progress: Progress
) -> None:
    for index, member in enumerate(members):
        parts = member.filename.split("/")
        # An image that was imported on Linux can have a name that Windows forbids.
        path = folder.joinpath(*(map(safe_file_name, parts) if sys.platform == "win32" else parts))
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            backup.open(member) as source,
            replacing(path, own=True) as temporary,
            temporary.open("wb") as target,
        ):
            _copy(source, target, progress, "Restoring", index / len(members))
    if not LocalDatabase(folder).is_sound():
        raise InputError("holds a damaged database. Use an earlier backup.")


def _copy(
    source: IO[bytes], target: IO[bytes], progress: Progress, activity: str, fraction: float
) -> None:
    while chunk := source.read(_CHUNK_BYTES):
        progress(activity, fraction)
        target.write(chunk)


def _require_vacant(folder: Path) -> None:
    entries = [entry for entry in folder.glob("*") if not entry.name.startswith(PARTIAL)]
    occupied = folder.is_file() or any(
        entry.name != DATABASE_FILE and (entry.name not in STORED_FOLDERS or any(entry.iterdir()))
        for entry in entries
    )
    if not occupied and (folder / DATABASE_FILE).exists():
        occupied = not _is_unused(LocalDatabase(folder))
    if occupied:
        raise InputError(
            f"{folder} has contents, and a restore never overwrites. Choose a new or empty folder."
        )
