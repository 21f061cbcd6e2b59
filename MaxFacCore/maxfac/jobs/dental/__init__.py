"""The skull, jaws, teeth and canal apart, by a model such as DentalSegmentator."""
