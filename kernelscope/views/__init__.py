"""Reports for people: HTML, charts, widgets and the terminal. No view knows a vendor."""
