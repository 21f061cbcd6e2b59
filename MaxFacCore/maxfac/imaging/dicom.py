"""Reading a DICOM folder with its true geometry, or not at all."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from maxfac.errors import MaxFacError
from maxfac.imaging.limits import MIN_SLICES, check_size

Stack = tuple[tuple[str, ...], tuple[tuple[int, ...], tuple[float, ...]]]
"""The files, and the size and rough spacing."""
_POSITION = "0020|0032"


def series_in(folder: Path) -> dict[str, Stack]:
    """The 3D series, by their UIDs. Scouts and reports beside them are passed over."""
    reader = sitk.ImageSeriesReader
    every = {uid: reader.GetGDCMSeriesFileNames(str(folder), uid) for uid in reader.GetGDCMSeriesIDs(str(folder))}
    return {uid: (files, found) for uid, files in every.items() if (found := _size(files))}


def read_dicom(folder: Path, series: str | None = None) -> sitk.Image:
    """The series with this UID, or the only one."""
    reader = sitk.ImageSeriesReader()
    stacks = [stack for uid, stack in series_in(folder).items() if series in (None, uid)]
    if len(stacks) != 1:
        raise MaxFacError(
            f"The folder holds {len(stacks)} DICOM series that are 3D scans. Give a folder with exactly one, "
            "or load the series in Slicer."
        )
    files, (size, spacing) = stacks[0]
    check_size(size, spacing)
    if len(files) == 1:
        return sitk.ReadImage(files[0])
    reader.SetFileNames(files)
    reader.MetaDataDictionaryArrayUpdateOn()
    image = reader.Execute()
    positions = np.array([reader.GetMetaData(n, _POSITION).split("\\") for n in range(len(files))], dtype=float)
    return _placed(image, positions)


def _size(files: tuple[str, ...]) -> tuple[tuple[int, ...], tuple[float, ...]] | None:
    """The size and rough spacing of a series, or None if it is no stack of slices."""
    header = sitk.ImageFileReader()
    header.SetFileName(files[0])
    header.ReadImageInformation()
    columns, rows, frames = header.GetSize()
    image_type = header.GetMetaData("0008|0008") if header.HasMetaDataKey("0008|0008") else ""
    if frames * len(files) < MIN_SLICES or header.GetNumberOfComponents() != 1 or "LOCALIZER" in image_type:
        return None
    return (columns, rows, frames * len(files)), (*header.GetSpacing()[:2], 0.1)


def _placed(image: sitk.Image, positions: np.ndarray) -> sitk.Image:
    """ITK stacks slices evenly and at right angles. Keep a gantry's tilt, and refuse uneven slices."""
    step = (positions[-1] - positions[0]) / (len(positions) - 1)
    length = float(np.linalg.norm(step))
    even = positions[0] + step * np.arange(len(positions))[:, None]
    if length == 0 or np.linalg.norm(positions - even, axis=1).max() > 0.1 * length:
        gaps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
        raise MaxFacError(
            f"The slices are unevenly spaced ({gaps.min():.1f} to {gaps.max():.1f} mm), so some may be missing or "
            "doubled. Export the series again, or load it in Slicer and harden its acquisition transform."
        )
    axes = np.reshape(image.GetDirection(), (3, 3))
    axes[:, 2] = step / length
    image.SetDirection(axes.ravel().tolist())
    image.SetSpacing((*image.GetSpacing()[:2], length))
    image.SetOrigin(positions[0].tolist())
    return image
