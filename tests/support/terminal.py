"""Runs a command on a pseudo-terminal of its own: `terminal.py COMMAND...`.

Standard input is typed on that terminal, and what the terminal shows goes to standard output.
"""
import os
import pty
import sys

sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))
