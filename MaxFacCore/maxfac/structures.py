"""What each job's label values mean."""

from dataclasses import dataclass

_ANATOMY = "SCT^123037004^Anatomical Structure"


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
        return self.name.lower().replace(" ", "_")

    @property
    def terminology(self) -> str:
        """Slicer's terminology entry."""
        context = "Segmentation category and type - DICOM master list"
        return f"{context}~{self.category}~{self.code}~{self.modifier}~Anatomic codes - DICOM master list~^^~^^"


LEFT_FIBULA = Structure(1, "Left fibula", (0.95, 0.66, 0.25), "SCT^87342007^Fibula", "SCT^7771000^Left")
RIGHT_FIBULA = Structure(2, "Right fibula", (0.33, 0.69, 0.90), "SCT^87342007^Fibula", "SCT^24028007^Right")

MANDIBLE = Structure(1, "Mandible", (0.87, 0.78, 0.40), "SCT^91609006^Mandible")
LOWER_TEETH = Structure(2, "Lower teeth", (1.0, 0.98, 0.86), "SCT^38199008^Tooth")
BONE = Structure(1, "Bone", (0.95, 0.84, 0.57), "SCT^272673000^Bone", category="SCT^85756007^Tissue")

STRUCTURES = {"fibula": (LEFT_FIBULA, RIGHT_FIBULA), "mandible": (MANDIBLE, LOWER_TEETH), "bone": (BONE,)}
