"""External cervical resorption in one tooth."""
