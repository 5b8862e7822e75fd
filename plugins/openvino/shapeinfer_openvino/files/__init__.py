"""IR files of versions 10 and 11: the reader, and the annotator that writes shapes back."""
