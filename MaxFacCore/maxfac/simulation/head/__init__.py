"""Simulated heads. `assembly` or `procedural` gives an anatomy; `scans` makes an individual of it and scans it.

All anatomy lies in the frame of the shipped mean mandible, so parts from different people can be combined.
"""
