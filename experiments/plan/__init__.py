"""From overrides to a grid, its cells and the jobs that hold them."""
