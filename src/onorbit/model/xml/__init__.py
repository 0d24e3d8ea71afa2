"""What the XML formats share: parsing, places in files, and typed values."""
