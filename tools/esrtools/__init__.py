"""What the demo, the benchmark, the kill campaign and the failure tests share."""
