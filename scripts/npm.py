"""Runs npm on the Node that the harness runs n8n on: `python -m scripts.npm test`."""

import os
import sys

from hardwall.testing.server.install import node_path

if __name__ == "__main__":
    os.execvpe("npm", ["npm", *sys.argv[1:]], {**os.environ, "PATH": node_path()})
