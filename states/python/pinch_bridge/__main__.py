"""Started by pinch, with the conversation's socket as descriptor 3."""

import importlib
import os
import sys

# In place of this package's own folder, whose short names would hide those of a tree's _utils.
sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
importlib.import_module("pinch_bridge.server").serve(3)
