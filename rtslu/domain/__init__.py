"""Grammar files to one tree, and the tree to automata and sample sentences."""
