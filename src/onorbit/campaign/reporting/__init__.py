"""What is made of the finished runs: the table and the report."""
