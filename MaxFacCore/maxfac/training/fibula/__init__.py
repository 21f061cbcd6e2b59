"""Training the fibula networks."""
