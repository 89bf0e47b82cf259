"""Back up and check a workspace on behalf of other commands."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mis_app.cli.output import progress_bar, warn

if TYPE_CHECKING:
    from mis_app.workspace.workspace import Workspace


def back_up_daily(workspace: "Workspace", booth_file: Path | None = None) -> None:
    from mis_app.workspace.daily_backups import back_up_if_due

    if problem := back_up_if_due(workspace, booth_file=booth_file):
        warn(problem)


def catch_up_with_library(workspace: "Workspace") -> None:
    """After a lot was saved, which has sent whatever could be sent."""
    from mis_app.library.doubted_lots import mark_lots_that_waited
    from mis_app.workspace.database import LibraryUnreachableError

    if workspace.shared:
        with suppress(LibraryUnreachableError):
            mark_lots_that_waited(workspace)
        for waiting in workspace.shared.waiting.unsent():
            if waiting.problem:
                warn(f"{waiting.id} is still waiting. {waiting.problem}")


def check_workspace(folder: Path | None, *, demo: bool) -> tuple[Path | None, list[str]]:
    """The folder that was checked, unless the default one is not there yet, and its damage."""
    from mis_app.folders import default_workspace
    from mis_app.workspace.damage import find_damage
    from mis_app.workspace.workspace import require_workspace

    default = default_workspace(simulated=demo)
    if not folder and not default.exists():
        return None, []
    with progress_bar() as progress:
        return folder or default, find_damage(require_workspace(folder or default), progress)
