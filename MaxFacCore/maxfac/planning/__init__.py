"""From segments, as they are after correction, to what an operation is planned with."""
