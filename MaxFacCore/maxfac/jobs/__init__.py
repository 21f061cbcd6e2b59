"""One sub-package per anatomical job."""
