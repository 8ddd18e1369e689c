"""The report as a site of static files: an overview, and a page for each study."""
