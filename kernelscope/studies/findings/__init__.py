"""What a kernel's author would want to know, worked out from listings and ranked by likely gain."""
