"""JSON values, dates, version numbers and text. These import nothing else of toolcrib."""
