"""What the MaxFac modules share inside Slicer. Nothing here imports torch, except `child`, in a process of its own."""
