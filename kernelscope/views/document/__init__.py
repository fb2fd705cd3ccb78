"""The document model: blocks, and their rendering as HTML and as text."""
