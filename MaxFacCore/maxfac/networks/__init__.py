"""Network definitions, model folders and the device that runs them."""
