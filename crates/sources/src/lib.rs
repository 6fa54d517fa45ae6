//! Ties live code objects to their flow form, and resumes it in CPython.
