//! Parses Python and resolves its scopes.
