"""Which of a model's labels are which of our structures, by their names in `dataset.json`."""

import re

_TOOTH = "teeth|tooth|incisor|canine|molar|premolar"
_PATTERNS = {
    "canal": r"^canal$|(mandib|alveolar|incisive|lingual|nerve).* canal",
    "lower teeth": rf"(?=.*\b(lower|mandibular)\b).*\b({_TOOTH})\b",
    "upper teeth": rf"(?=.*\b(upper|maxillary)\b).*\b({_TOOTH})\b",
    "mandible": r"\b(mandible|mand|lower jaw|lower jawbone)\b",
    "skull": r"\b(skull|cranium|maxilla|upper jaw|upper jawbone)\b",
    "left fibula": r"(?=.*\b(left|l)\b).*\bfibula\b",
    "right fibula": r"(?=.*\b(right|r)\b).*\bfibula\b",
    "fibula": r"\bfibula\b",
    "bone": r"^bones?$",
}
"""The first that matches counts."""


def role_of(name: str) -> str | None:
    words = " ".join(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    return next((role for role, pattern in _PATTERNS.items() if re.search(pattern, words)), None)
