"""The hijack paper's experiment: inject foreign posts into a copy of a corpus, and see which method finds them."""
