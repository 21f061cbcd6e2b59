"""How our own processes get their memory."""

import os


def use_huge_pages() -> None:
    """On Linux torch then spends far less time on touching new memory. It must come before the first tensor."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
