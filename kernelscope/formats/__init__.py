"""Files: saved reports, notebooks' records, CSV, and other tools' output."""
