"""Regions that have a role: body composition, and the two ends of a change."""
