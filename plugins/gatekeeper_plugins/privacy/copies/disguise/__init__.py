"""Undo what was done to whole columns of a release, so that copies can be searched for."""
