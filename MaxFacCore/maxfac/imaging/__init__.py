"""Scans, grids, surfaces and scores. Nothing here imports torch."""
