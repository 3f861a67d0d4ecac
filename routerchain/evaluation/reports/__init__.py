"""An evaluation's scores as JUnit XML and as an HTML page."""
