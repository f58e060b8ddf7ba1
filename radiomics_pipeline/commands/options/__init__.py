"""What each command can be told, declared once for its function, the command line and any form.

The command line builds its help from this package, so it imports nothing heavier than pydantic.
"""
