"""Simulated teeth, with and without resorption.

A tooth's own frame has x along the arch, y across it, and z from the tip of the crown towards the apex.
"""
