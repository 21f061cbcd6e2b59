"""What each job's label values mean."""

import colorsys
import re
from collections.abc import Collection
from dataclasses import dataclass, replace

_ANATOMY = "SCT^123037004^Anatomical Structure"
_ALTERED = "SCT^49755003^Morphologically Altered Structure"
_LESION = "SCT^52988006^Lesion"


@dataclass(frozen=True)
class Structure:
    value: int
    name: str
    colour: tuple[float, float, float]
    code: str
    """SNOMED CT, as `SCT^value^meaning`."""
    modifier: str = "^^"
    category: str = _ANATOMY

    @property
    def key(self) -> str:
        """The segment's ID, and its part of a file name."""
        return re.sub(r"\W+", "_", self.name.lower())

    @property
    def terminology(self) -> str:
        """Slicer's terminology entry."""
        context = "Segmentation category and type - DICOM master list"
        return f"{context}~{self.category}~{self.code}~{self.modifier}~Anatomic codes - DICOM master list~^^~^^"


def named(names: dict[int, str]) -> list[Structure]:
    """The labels of somebody else's model. The golden ratio sets neighbouring values' hues far apart."""
    structures = [
        Structure(value, " ".join(name.split())[:80], colorsys.hsv_to_rgb(value * 0.618 % 1, 0.55, 0.9), _ANATOMY)
        for value, name in names.items()
    ]
    alike = len({one.key for one in structures}) < len(structures)
    return [replace(one, name=f"{one.name} {one.value}") for one in structures] if alike else structures


LEFT_FIBULA = Structure(1, "Left fibula", (0.95, 0.66, 0.25), "SCT^87342007^Fibula", "SCT^7771000^Left")
RIGHT_FIBULA = Structure(2, "Right fibula", (0.33, 0.69, 0.90), "SCT^87342007^Fibula", "SCT^24028007^Right")

MANDIBLE = Structure(1, "Mandible", (0.87, 0.78, 0.40), "SCT^91609006^Mandible")
LOWER_TEETH = Structure(2, "Lower teeth", (1.0, 0.98, 0.86), "SCT^38199008^Tooth")
SKULL = Structure(1, "Upper skull", (0.89, 0.87, 0.76), "SCT^89546000^Skull")
UPPER_TEETH = Structure(3, "Upper teeth", (0.80, 0.92, 1.0), "SCT^38199008^Tooth")
CANAL = Structure(5, "Mandibular canal", (0.85, 0.33, 0.31), _ANATOMY)
BONE = Structure(1, "Bone", (0.95, 0.84, 0.57), "SCT^272673000^Bone", category="SCT^85756007^Tissue")

RADIOLUCENT = Structure(1, "Radiolucent lesion", (0.90, 0.25, 0.22), _LESION, category=_ALTERED)
CALCIFIED = Structure(2, "Calcified lesion", (0.98, 0.75, 0.18), _LESION, category=_ALTERED)
PULP = Structure(3, "Pulp", (0.30, 0.62, 0.92), _ANATOMY)
HARD_TISSUE = Structure(4, "Hard tissue", (0.93, 0.92, 0.84), "SCT^38199008^Tooth")

UNCHANGED = Structure(1, "Unchanged lesion", (0.62, 0.62, 0.68), _LESION, category=_ALTERED)
GROWN = Structure(2, "Grown", (0.85, 0.20, 0.70), _LESION, category=_ALTERED)
REPAIRED = Structure(3, "Repaired", (0.25, 0.78, 0.42), _LESION, category=_ALTERED)

STRUCTURES = {
    "fibula": (LEFT_FIBULA, RIGHT_FIBULA),
    "mandible": (MANDIBLE, LOWER_TEETH),
    "bone": (BONE,),
    "dental": (SKULL, replace(MANDIBLE, value=2), UPPER_TEETH, replace(LOWER_TEETH, value=4), CANAL),
    "ecr": (RADIOLUCENT, CALCIFIED, PULP, HARD_TISSUE),
    "follow": (UNCHANGED, GROWN, REPAIRED),
}
FIBULAS = {"left": LEFT_FIBULA, "right": RIGHT_FIBULA}
TOOTH_JOBS = ("ecr", "follow")


def job_with(keys: Collection[str]) -> str | None:
    """The job that made most of the segments with these IDs."""
    counts = {job: sum(one.key in keys for one in structures) for job, structures in STRUCTURES.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None
