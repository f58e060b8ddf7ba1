"""What compressed frames say about themselves, and whether compression has lost anything."""
