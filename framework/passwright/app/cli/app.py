"""The list of commands, and the exit status of each way that one can end."""

import gc
import importlib
import os
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from ...core.errors import PasswrightError
from ...core.overwriting import watching_reads
from ...core.tuning import tune_process
from . import terminal
from .exits import BAD_INPUT, INTERRUPTED, guard_exits, leave_soon, status_of

COMMANDS = ("render", "verify", "check", "view", "batch", "passes", "devices", "new", "schema", "cache")


def main() -> NoReturn:
    """Exit with 0 on success, 1 if a verification failed, and 2 for bad input or set-up."""
    tune_process(one_heap=sys.argv[1:2] == ["verify"])  # whose stages each leave tens of megabytes for every thread
    guard_exits()
    if (status := run(sys.argv[1:])) == INTERRUPTED:
        leave_soon(status)
    gc.freeze()  # or Python spends its last moments collecting
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False)
    app.callback(no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]})(_passwright)
    for name in [arguments[0]] if arguments and arguments[0] in COMMANDS else COMMANDS:
        app.command(name)(getattr(importlib.import_module(f".{name}", __package__), name))
    try:
        with terminal.showing_warnings(), watching_reads():
            app(list(arguments), prog_name="passwright")
    except SystemExit as end:
        return status_of(end)
    except KeyboardInterrupt:
        return INTERRUPTED
    except (PasswrightError, MemoryError, OSError) as error:
        if os.environ.get("PASSWRIGHT_TRACEBACK"):
            raise
        short = isinstance(error, MemoryError)
        terminal.error("out of memory; try a smaller size, or fewer samples" if short else str(error))
        return BAD_INPUT
    except Exception:
        # Python's own status would be 1, which says that a verification failed.
        traceback.print_exc()
        terminal.error("this is a fault in Passwright or in a plugin, not in your input")
        return BAD_INPUT
    return 0


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        terminal.say(f"passwright {version('passwright')}")
        raise typer.Exit


def _passwright(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_version)] = False,
) -> None:
    """Render with composable passes, and check the pictures."""
