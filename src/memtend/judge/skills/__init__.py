"""Read the text of skills: their faults, their overlaps, and what a merge of them keeps."""
