"""The quality page: what a worker measures and draws for each outline, and how the outlines are ranked and shown."""
