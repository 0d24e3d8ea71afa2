"""`python -m onorbit`"""

from onorbit.cli.main import main

main()
