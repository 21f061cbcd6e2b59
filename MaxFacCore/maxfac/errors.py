"""Errors whose text is written for the user."""


class MaxFacError(Exception):
    """The job cannot give a trustworthy result. The message names the cause and the next step."""


class NotFoundError(MaxFacError):
    """The scan does not show the structure that was asked for."""


def explain(error: Exception) -> str | None:
    """What to tell the user, without file names, which often hold a patient's. None for a fault in the program."""
    if isinstance(error, MaxFacError):
        return str(error)
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error) or "Failed to allocate" in str(error):
        return "The computer ran out of memory. Close other programs, or crop the scan."
    if isinstance(error, OSError) and error.strerror:
        return f"A file could not be read or written: {error.strerror}. Check the folder and the disk's free space."
    return None
