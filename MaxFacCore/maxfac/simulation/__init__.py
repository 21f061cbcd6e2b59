"""Simulated scans for training, tests and the demo. Inference never imports this."""
