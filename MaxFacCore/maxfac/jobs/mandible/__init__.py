"""The mandible and the lower teeth: a 3D locator, then SASeg on a fine crop."""
