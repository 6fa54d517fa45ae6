//! Type inference, which specializes flow functions into the typed IR.
