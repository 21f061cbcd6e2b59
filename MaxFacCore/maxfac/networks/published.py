"""Other groups' models that MaxFac can fetch and run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Published:
    title: str
    authors: str
    licence: str
    source: str
    """What to cite."""
    url: str
    sha256: str | None
    """Of the archive, where it is known for sure."""
    dataset: str
    """How the name of its nnU-Net dataset starts."""
    orientation: str
    """Where the image's x, y and z grew towards in training. The plans do not record it."""
    jobs: tuple[str, ...]

    @property
    def credit(self) -> str:
        return f"{self.title} is by {self.authors} ({self.source}), under {self.licence}."


PUBLISHED = {
    "dentalsegmentator": Published(
        "DentalSegmentator",
        "Dot et al.",
        "CC BY 4.0",
        "doi 10.1016/j.jdent.2024.105130",
        "https://zenodo.org/records/10829675/files/Dataset112_DentalSegmentator_v100.zip?download=1",
        "bc5510cc93bc2100ab1faccb63512e09c1ca326c738b0a9939c074d82b38a4ac",
        "Dataset112_DentalSegmentator",
        "LPS",
        ("mandible", "bone", "dental", "ecr"),
    ),
    "moose": Published(
        "MOOSE peripheral bones",
        "ENHANCE-PET",
        "CC BY 4.0",
        "github.com/ENHANCE-PET/MOOSE",
        "https://github.com/ENHANCE-PET/MOOSE/releases/download/moosez-v.3.1.3/clin_ct_peripheral_bones_ras_07052025.zip",
        None,
        "Dataset666_Peripheral",
        "RAS",
        ("fibula",),
    ),
}


def recognised(*names: str) -> str | None:
    """The published model whose dataset one of these folders or plans is named after."""
    return next((key for key, one in PUBLISHED.items() if any(one.dataset in name for name in names)), None)


def credits_for(identity: str) -> list[str]:
    """What is owed to the published models that a result's record names."""
    return [one.credit for one in PUBLISHED.values() if one.title in identity]
