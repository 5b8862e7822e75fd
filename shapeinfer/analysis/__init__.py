"""Questions to a walk: its tensors, the sizes that it accepts, where a size comes from, and what memory it needs."""
