"""The deliverables of the target `exports`. Their writers are an optional extra."""
