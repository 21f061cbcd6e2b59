"""Putting nnU-Net models in the cache, from the network or a zip. Only a sound one replaces what is there."""

import hashlib
import http.client
import re
import shutil
import tempfile
import urllib.request
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from maxfac.atomic import replacing
from maxfac.errors import MaxFacError
from maxfac.networks.cache import cache, checked_name, new_model_folder
from maxfac.networks.nnunet.checkpoint import read_weights
from maxfac.networks.nnunet.folder import NnUNet
from maxfac.networks.published import PUBLISHED, recognised
from maxfac.progress import Listener, Progress

_MOST_BYTES = 10_000_000_000
_CHUNK = 1 << 20
_PATIENCE_S = 60
_NEEDED = re.compile(r"(plans|dataset)\.json|fold_(\d+|all)/checkpoint_(final|best)\.pth")
"""Nothing else is unpacked, and only under these names, so no archive can write outside its folder."""
_KEPT = "Any model that was installed is unchanged."


def download_model(name: str, *, url: str | None = None, progress: Listener | None = None) -> Path:
    """Fetch a published model into the cache, from its authors or from a mirror's `url`. Returns its folder."""
    name = name.lower()
    if name not in PUBLISHED:
        raise MaxFacError(f"There is no published model of that name. There are: {', '.join(PUBLISHED)}.")
    whole = Progress(progress)
    cache().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache()) as file:  # it has no name, so even a killed process leaves nothing
        _fetch(url or PUBLISHED[name].url, file, whole.part(0, 0.9, f"Downloading {PUBLISHED[name].title}"))
        return _install(file, name, name, whole.part(0.9, 1, "Unpacking"))


def import_model(archive: str | Path, *, name: str | None = None, progress: Listener | None = None) -> Path:
    """Install a zip that holds one nnU-Net model. Its name is by default the published model's, or else the file's."""
    with Path(archive).open("rb") as file:
        stem = re.sub(r"\W+", "_", Path(archive).stem)[:100]
        return _install(file, name, stem, Progress(progress).part(0, 1, "Unpacking"))


def _fetch(url: str, file: IO[bytes], progress: Progress) -> None:
    if not url.startswith(("https://", "http://")):
        raise MaxFacError("The address must start with https:// or http://. To install a file, import it.")
    try:
        with urllib.request.urlopen(url, timeout=_PATIENCE_S) as response:
            promised = response.length or 0
            while max(promised, file.tell()) <= _MOST_BYTES and (chunk := response.read(_CHUNK)):
                file.write(chunk)
                progress(file.tell() / promised if promised else 0)
            received = file.tell()
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "strerror", None) or getattr(error, "reason", None) or "the connection broke"
        raise MaxFacError(
            f"The download failed: {cause}. Try again, or fetch the zip elsewhere and import it. {_KEPT}"
        ) from error
    _check_size(max(promised, received))
    if received < promised:
        raise MaxFacError(f"The download was cut off after {received / promised:.0%}. Try again. {_KEPT}")


def _check_size(count: int) -> None:
    if count > _MOST_BYTES:
        raise MaxFacError(f"The model is larger than {_MOST_BYTES / 1e9:.0f} GB. {_KEPT}")


def _install(file: IO[bytes], name: str | None, otherwise: str, progress: Progress) -> Path:
    try:
        with zipfile.ZipFile(file) as archive:
            root, members = _contents(archive)
            name = checked_name(name or recognised(root) or otherwise)
            if name not in PUBLISHED:  # a published model can be fetched again, but the user's own perhaps not
                new_model_folder(name)
            _verify(file, name, root)
            with replacing(cache() / name) as fresh:
                for done, (place, member) in enumerate(members.items(), 1):
                    (fresh / place).parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as packed, (fresh / place).open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked, _CHUNK)
                    progress(done / len(members))
                for entry in NnUNet.find(fresh).card["networks"].values():
                    read_weights(entry["file"])
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise MaxFacError(f"The file is cut short, damaged, locked or not a zip. Fetch it again. {_KEPT}") from error
    return cache() / name


def _contents(archive: zipfile.ZipFile) -> tuple[str, dict[str, zipfile.ZipInfo]]:
    """The model's folder in the archive, and its files by their places in that."""
    members = {member.filename.replace("\\", "/"): member for member in archive.infolist()}
    if any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in members):
        raise MaxFacError(f"The zip has files that point outside its folder, so it was not unpacked. {_KEPT}")
    roots = [name.removesuffix("plans.json") for name in members if PurePosixPath(name).name == "plans.json"]
    if len(roots) != 1:
        raise MaxFacError(
            f"The zip holds {len(roots) or 'no'} nnU-Net models. "
            f"If there are several, unpack it and choose the folder of one. {_KEPT}"
        )
    places = {name.removeprefix(roots[0]): member for name, member in members.items() if name.startswith(roots[0])}
    needed = {place: member for place, member in places.items() if _NEEDED.fullmatch(place)}
    _check_size(sum(member.file_size for member in needed.values()))
    return roots[0], needed


def _verify(file: IO[bytes], name: str, root: str) -> None:
    """Only the published archive may take a published model's name, and with it the authors' credit."""
    if name not in PUBLISHED:
        return
    file.seek(0)
    digest = hashlib.sha256()
    while chunk := file.read(_CHUNK):
        digest.update(chunk)
    if PUBLISHED[name].sha256 not in (None, digest.hexdigest()) or recognised(root) != name:
        raise MaxFacError(
            f"The file is not the published {PUBLISHED[name].title}: its checksum or its contents differ. "
            f"Fetch it again; or, if you trust it, unpack it and choose its folder. {_KEPT}"
        )
