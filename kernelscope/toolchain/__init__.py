"""Find, install and run tools and workers. Nothing here knows a vendor."""
