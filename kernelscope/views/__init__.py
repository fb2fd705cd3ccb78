"""All that users see: HTML, charts, controls and the terminal. Nothing here knows a vendor.

``overview`` and ``table`` put a Report into words, for every medium. ``page`` makes one self-contained piece
of HTML from the modules in ``panels``; its explorer shows each listing through the modules in ``tabs``.
"""
