"""What every other part runs on: errors, workers, the compiler of kernels, and safe writing."""
