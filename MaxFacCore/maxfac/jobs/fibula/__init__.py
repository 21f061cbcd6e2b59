"""The two-step fibula segmentation."""
