//! Runs compiled regions: the native heap and its boundary with CPython.
