"""A folder for PYTHONPATH, with nothing else in it for a program to import by mistake."""
