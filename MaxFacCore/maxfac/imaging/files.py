"""Reading scans and labels, and writing results."""

import gzip
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from maxfac.atomic import replacing
from maxfac.errors import MaxFacError
from maxfac.imaging.dicom import read_dicom
from maxfac.imaging.grid import Grid
from maxfac.imaging.labels import Record, masks_of
from maxfac.imaging.limits import check_size
from maxfac.structures import STRUCTURES, Structure, job_with

LABEL_ENDINGS = (".nii.gz", ".nii", ".nrrd")


def read_scan(path: str | Path, *, layers: bool = False, series: str | None = None) -> sitk.Image:
    """Read NIfTI, NRRD, MetaImage or a DICOM folder. An oversized file is refused from its header.

    `layers` admits several values a voxel, as a segmentation has whose segments overlap. `series` is a DICOM UID.
    """
    path = Path(path)
    if not path.exists():
        raise MaxFacError("There is no such file or folder. Check the path.")
    try:
        return read_dicom(path, series) if path.is_dir() else _read_file(path, layers)
    except RuntimeError as error:
        raise MaxFacError(
            "The scan cannot be read: it is damaged, cut short, or not NIfTI, NRRD, MetaImage or DICOM. "
            "Export it again."
        ) from error


def image_of(given: sitk.Image | str | Path) -> sitk.Image:
    """An image that is within the limits, from itself or from its file."""
    if not isinstance(given, sitk.Image):
        return read_scan(given)
    check_size(given.GetSize(), given.GetSpacing(), given.GetNumberOfComponentsPerPixel())
    return given


def labels_of(
    given: sitk.Image | str | Path, structures: Sequence[Structure] = (), *, by_name: bool = False
) -> sitk.Image:
    """A label image. Slicer may save segments in layers and with other values, so they are recognised by their IDs.

    With `by_name` and no structures, they are those of whichever job made the segments.
    """
    if isinstance(given, sitk.Image) or not Path(given).name.endswith(".seg.nrrd"):
        return image_of(given)
    stored = read_scan(given, layers=True)
    layers = sitk.GetArrayViewFromImage(stored).reshape(*stored.GetSize()[::-1], -1)
    prefixes = {
        stored.GetMetaData(key): key.removesuffix("ID")
        for key in stored.GetMetaDataKeys()
        if re.fullmatch(r"Segment\d+_ID", key)
    }
    structures = structures or STRUCTURES.get(job_with(prefixes) or "", ()) * by_name
    known = [structure for structure in reversed(structures) if structure.key in prefixes]
    labels = np.zeros(layers.shape[:3], np.uint8) if known else layers.max(axis=-1)
    for structure in known:
        layer, value = (int(stored.GetMetaData(prefixes[structure.key] + field)) for field in ("Layer", "LabelValue"))
        labels[layers[..., layer] == value] = structure.value
    return Grid.of(stored).image(labels)


def _read_file(path: Path, layers: bool) -> sitk.Image:
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    check_size(reader.GetSize(), reader.GetSpacing(), 1 if layers else reader.GetNumberOfComponents())
    if reader.HasMetaDataKey("qform_code"):
        _check_nifti(path, reader)
    return reader.Execute()


def _check_nifti(path: Path, header: sitk.ImageFileReader) -> None:
    """ITK guesses a missing orientation, and fills the rest of a cut-off file with zeros."""
    if header.GetMetaData("qform_code") == header.GetMetaData("sform_code") == "0":
        raise MaxFacError("The file stores no orientation, so left and right are unknown. Convert the DICOM again.")
    if not path.name.lower().endswith((".nii", ".nii.gz")):
        return
    needed = (
        int(float(header.GetMetaData("vox_offset")))
        + math.prod(header.GetSize()) * int(header.GetMetaData("bitpix")) // 8
    )
    if not (path.stat().st_size >= needed if path.suffix.lower() == ".nii" else _gzip_holds(path, needed)):
        raise MaxFacError("The file is cut short, as by an interrupted copy. Copy it again.")


def _gzip_holds(path: Path, length: int) -> bool:
    with path.open("rb") as file:
        file.seek(-4, 2)
        if int.from_bytes(file.read(), "little") == length % 2**32:  # the usual case, without unpacking
            return True
    try:
        with gzip.open(path) as file:
            return file.seek(length) == length
    except (OSError, EOFError):
        return False


def check_label_path(path: Path, scan: sitk.Image | None = None) -> None:
    """Refuse, before the work starts, a file that could not hold the result."""
    if not path.name.endswith(LABEL_ENDINGS) or path.is_dir():
        raise MaxFacError("The output must be a file that ends in .nii.gz, .nrrd or .seg.nrrd.")
    if scan is not None and not path.name.endswith(".nrrd"):
        axes = np.reshape(scan.GetDirection(), (3, 3))
        if not np.allclose(axes.T @ axes, np.eye(3), atol=1e-3):
            raise MaxFacError(
                "The scan's slices are sheared by gantry tilt, which NIfTI would bend. Write .nrrd instead."
            )


def write_result(labels: sitk.Image, path: Path) -> None:
    """Write a job's result. A `.seg.nrrd` also gets each segment's name, colour, terminology and model."""
    check_label_path(path, labels)
    if path.name.endswith(".seg.nrrd"):
        for key, value in _segment_header(labels).items():
            labels.SetMetaData(key, value)
    with replacing(path) as scratch:
        write_image(labels, scratch)


def write_image(image: sitk.Image, path: Path) -> None:
    try:
        sitk.WriteImage(image, str(path), useCompression=True, compressionLevel=1)
    except RuntimeError as error:
        raise MaxFacError("The result could not be written. Check the disk's free space.") from error


def _segment_header(labels: sitk.Image) -> dict[str, str]:
    record = Record.of(labels)
    header = {
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
    }
    for n, (structure, _) in enumerate(masks_of(labels)[1]):
        tags = {"TerminologyEntry": structure.terminology, **record.segment_tags()}
        fields = {
            "ID": structure.key,
            "Name": structure.name,
            "NameAutoGenerated": "0",
            "Color": " ".join(map(str, structure.colour)),
            "ColorAutoGenerated": "0",
            "LabelValue": str(structure.value),
            "Layer": "0",
            "Extent": " ".join(f"0 {count - 1}" for count in labels.GetSize()),
            "Tags": "".join(f"{key}:{value}|" for key, value in tags.items()),
        }
        header |= {f"Segment{n}_{key}": value for key, value in fields.items()}
    return header
