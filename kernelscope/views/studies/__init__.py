"""Views of comparisons, splits and advice.

Each is put into the ``blocks`` of a small document, which ``display`` shows as HTML or as text.
"""
