"""Risks and outcomes to figures of merit, and the choices that rest on them."""
