"""The synthesizer `linked` and the column model `hmm`."""
