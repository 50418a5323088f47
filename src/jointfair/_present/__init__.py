"""Views of a result document: terminal, figures, page. They format and never compute."""
