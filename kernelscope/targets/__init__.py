"""One folder for each architecture, which turns bitcode into Listings behind ``target.Target``."""
