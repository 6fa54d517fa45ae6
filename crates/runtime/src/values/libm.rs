//! The functions behind glibc's `exp`, `log` and `pow`, which give the same results with one call less.

use std::ffi::CStr;

const UNWRAPPED: [(&str, &CStr); 3] =
    [("fz_exp\0", c"__exp_finite"), ("fz_log\0", c"__log_finite"), ("fz_pow\0", c"__pow_finite")];

/// The variables of generated code, each with the function to point it at. Despite their names, these take any value.
pub(super) fn unwrapped() -> impl Iterator<Item = (&'static str, *const ())> {
    // Before this version the wrappers had work of their own to do.
    let has_thin_wrappers = find(c"exp", c"GLIBC_2.29").is_some();
    let known = UNWRAPPED.into_iter().filter(move |_| has_thin_wrappers);
    known.filter_map(|(variable, name)| Some((variable, find(name, c"GLIBC_2.15")?)))
}

#[cfg(target_env = "gnu")]
fn find(name: &CStr, version: &CStr) -> Option<*const ()> {
    // SAFETY: both are C strings, and the result is only an address.
    let address = unsafe { libc::dlvsym(libc::RTLD_DEFAULT, name.as_ptr(), version.as_ptr()) };
    (!address.is_null()).then_some(address.cast_const().cast())
}

#[cfg(not(target_env = "gnu"))]
fn find(_: &CStr, _: &CStr) -> Option<*const ()> {
    None
}
