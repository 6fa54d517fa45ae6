//! Turns the typed IR into C.
