"""The bots and players that the benchmarks compare against."""
