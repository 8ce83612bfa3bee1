"""Runs a command, and fails unless it exits with the given status."""

import subprocess
import sys

wanted = int(sys.argv[1])
status = subprocess.run(sys.argv[2:], check=False).returncode
if status != wanted:
    sys.exit(f"expected exit status {wanted}, got {status}")
