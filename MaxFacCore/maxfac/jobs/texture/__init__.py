"""Maps of local texture, with the values of ITK's TextureFeatures module."""
