"""A better model from a clinic's corrected cases."""
