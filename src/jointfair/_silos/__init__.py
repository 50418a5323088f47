"""Audits across silos that cannot share rows: each writes a sketch, and the sketches merge."""
