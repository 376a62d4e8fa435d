"""One module for each value of SUITE, with its CASES and a function run."""
