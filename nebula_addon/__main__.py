"""`python -m nebula_addon`"""

from .cli import main

main()
