"""What nnU-Net's own prediction does with a scan, and nothing else."""
