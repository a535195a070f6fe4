"""From overlapping photos to measured defects."""
