"""What the mandible and bone networks learn from."""
