"""The fibula module's measures and panel."""
