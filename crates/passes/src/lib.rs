//! Optimizations of the typed IR.
