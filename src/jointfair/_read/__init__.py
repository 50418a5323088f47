"""Files, dataframes, engines and sketches in; one validated `Table` out."""
