"""What the benchmarks beside this folder use."""
