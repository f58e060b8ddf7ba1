"""The one way that pages are filled in: users' text is escaped, and a misspelt name is an error."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined


def templates_of(package: str) -> Environment:
    """Load the templates that ship with a package. What they are filled with is escaped as HTML."""
    loader = PackageLoader(package, ".")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["base64"] = lambda content: b64encode(content).decode("ascii")
    return templates
