"""The barycenter repair, with labels: fitting, storing and assessing it."""
