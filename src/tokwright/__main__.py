"""`python -m tokwright` runs the command line."""

from tokwright.cli.app import main

main()
