"""All that users see. Nothing here knows a vendor.

Each view puts results into the blocks of ``document``, which are rendered as HTML or as text. ``page`` puts a
report together from the modules in ``panels``; its explorer shows each listing through the modules in ``tabs``.
"""
