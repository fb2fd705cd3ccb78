"""What can be worked out from a Listing. Nothing here knows a vendor or its syntax."""
