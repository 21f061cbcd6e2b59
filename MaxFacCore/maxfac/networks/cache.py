"""The folder where downloaded, imported and trained models are kept by name."""

import json
import os
import re
from collections.abc import Collection
from pathlib import Path

from maxfac.errors import MaxFacError
from maxfac.networks.published import PUBLISHED


def cache() -> Path:
    """Slicer and the command line share it."""
    return Path(os.environ.get("MAXFAC_MODELS") or Path.home() / ".cache" / "maxfac" / "models")


def installed(jobs: Collection[str] | None = None) -> list[str]:
    """The names of the nnU-Nets in the cache, and of the models that were trained there for these jobs."""
    cards = [card for card in cache().glob("[!.]*/card.json") if jobs is None or _job_in(card) in jobs]
    return sorted(file.parent.name for file in [*cache().glob("[!.]*/plans.json"), *cards])


def _job_in(card: Path) -> str | None:
    try:
        return json.loads(card.read_bytes())["job"]
    except (ValueError, KeyError):
        return None


def is_name(model: str | Path | None) -> bool:
    """Whether a model was given by name. A folder of that name comes first."""
    return str(model).lower() in (*PUBLISHED, *installed()) and not Path(str(model)).is_dir()


def folder_of(model: str | Path) -> Path:
    return cache() / str(model).lower() if is_name(model) else Path(model)


def checked_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,99}", name):
        raise MaxFacError("A model's name may have only letters, digits, - and _. Give it another name.")
    return name.lower()


def new_model_folder(output: str | Path) -> Path:
    """Text without a slash is a name in the cache. Nothing is ever overwritten."""
    named = isinstance(output, str) and Path(output).name == output
    folder = cache() / checked_name(str(output)) if named else Path(output).absolute()
    if (named and folder.name in PUBLISHED) or folder.is_file() or any(folder.glob("*")):
        raise MaxFacError("There is already a model or other files of that name. Choose a new one.")
    return folder


def work_folder(model: Path) -> Path:
    """Where a model is while it trains."""
    return model.with_name(f".{model.name}.training")
