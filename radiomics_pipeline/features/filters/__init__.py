"""The filtered images on which features are measured."""
