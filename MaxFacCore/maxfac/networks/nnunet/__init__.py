"""An engine for nnU-Net v2 model folders that needs nothing but torch."""
