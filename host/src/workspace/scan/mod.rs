//! Walks and reads many files at once, on the same view as every other file access.
