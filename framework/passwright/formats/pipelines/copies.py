"""The copies of a project's files that a saved failure carries, so that it also opens where the project is not."""

import json
import logging
import os
from pathlib import Path
from typing import Any

MANIFEST = "replay.json"  # in the folder NAME.data, beside NAME.toml


def read_manifest(folder: Path) -> dict[str, Any]:
    """Empty unless the folder is a saved failure's."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) and manifest.get("format") == "passwright failure" else {}


def working_copy(path: Path) -> Path:
    """For a copy, the user's own file if it is here, so that a replay tests their fix. Otherwise `path`."""
    for folder in (folder for folder in path.parents if folder.suffix == ".data"):
        if places := read_manifest(folder).get("originals", {}).get(path.relative_to(folder).as_posix()):
            found = next(filter(os.path.isfile, reversed(places)), None)  # in the current checkout, before another
            if found is None or Path(found).resolve() != Path(places[0]).resolve():
                instead = repr(found) if found else "the copy that was saved with the failure"
                logging.getLogger("passwright").info("%s is used in place of %r", instead, places[0])
            return Path(found).absolute() if found else path
    return path
