"""What is built from many queries: cores, expectations, ranges, backbones and examples."""
