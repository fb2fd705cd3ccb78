"""Advice that has been tried: propose fixes, build each, and keep those that gain."""
