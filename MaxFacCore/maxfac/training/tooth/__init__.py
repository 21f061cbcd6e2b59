"""Training of the resorption networks and of the paper's classifier."""
