"""All bone of the head, by the mixed-scale dense network."""
