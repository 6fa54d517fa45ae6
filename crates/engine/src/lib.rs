//! The extension module: hooks, hotness, compiles and the cache.
