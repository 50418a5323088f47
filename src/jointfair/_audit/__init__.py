"""One audit from table to document: settings, row accounting, analysis, labels."""
