//! CPython's C functions on numbers, strings and bytes. Given plain data they run no Python code, keep none of
//! it, and change nothing if they fail, so native code may call them directly.

use frazil_abi::Buffer;

use crate::registry::Returns::{self, Bool, Bytes, Complex, Float, Int, List, Str, Tuple, Unknown};

const BYTE_ARRAY: Returns = Returns::Buffer(Buffer::ByteArray);

/// The encodings and error handlers that CPython has in C. Any other is looked up through Python code.
const BUILT_IN_CODECS: &[&str] =
    &["utf-8", "utf8", "ascii", "latin-1", "latin1", "iso-8859-1", "strict", "ignore", "replace"];

/// The result of the function with this dotted name, if it is one of them.
pub fn result_of(name: &str) -> Option<Returns> {
    let name = name.strip_prefix("builtins.").unwrap_or(name);
    Some(match name.rsplit_once('.').unwrap_or(("", name)) {
        ("", "str" | "repr" | "ascii" | "format" | "chr" | "hex" | "oct" | "bin") => Str,
        ("", "int" | "len" | "ord" | "hash") => Int,
        ("", "float") => Float,
        ("", "complex") => Complex,
        ("", "bytes") => Bytes,
        ("", "bytearray") => BYTE_ARRAY,
        ("", "round" | "pow") => Unknown,
        ("str", "encode") => Bytes,
        ("str", "maketrans") => Unknown,
        ("str", method) => text_method(method, &const { [Str; 3] }),
        ("bytes" | "bytearray", "decode" | "hex") => Str,
        ("bytes" | "bytearray", "maketrans") => Bytes,
        ("bytes", method) => text_method(method, &const { [Bytes; 3] }),
        ("bytearray", "pop") => Int,
        ("bytearray", _) if changes_receiver(name) => Returns::None,
        ("bytearray", method) => text_method(method, &const { [BYTE_ARRAY; 3] }),
        ("int", "to_bytes") => Bytes,
        ("int", "from_bytes" | "bit_count" | "bit_length") => Int,
        ("int" | "float", "is_integer") => Bool,
        ("float", "hex") => Str,
        ("float", "fromhex") => Float,
        ("int" | "float", _) => Unknown,
        ("math" | "cmath", "isclose" | "isnan" | "isinf" | "isfinite") => Bool,
        ("math", "factorial" | "comb" | "perm" | "gcd" | "lcm" | "isqrt" | "floor" | "ceil" | "trunc") => Int,
        ("math", "frexp") => Tuple(&[Float, Int]),
        ("math", "modf") | ("cmath", "polar") => Tuple(&[Float, Float]),
        ("math", "prod" | "sumprod") => Unknown,
        ("math", _) | ("cmath", "phase") => Float,
        ("cmath", _) => Complex,
        ("_struct", "pack") | ("array.array", "tobytes") => Bytes,
        ("_struct", "calcsize") | ("array.array", "count" | "index") | ("zlib", "crc32" | "adler32") => Int,
        ("_struct", "pack_into") => Returns::None,
        ("_struct", "unpack" | "unpack_from") => Unknown,
        ("unicodedata", "category" | "normalize" | "east_asian_width") => Str,
        ("time", "time" | "perf_counter" | "monotonic" | "process_time") => Float,
        ("time", "time_ns" | "perf_counter_ns" | "monotonic_ns" | "process_time_ns") => Int,
        _ => return None,
    })
}

/// `parts` is the receiver's own type, three times.
fn text_method(method: &str, parts: &'static [Returns; 3]) -> Returns {
    match method {
        "count" | "find" | "rfind" | "index" | "rindex" => Int,
        "startswith" | "endswith" => Bool,
        _ if method.starts_with("is") => Bool,
        "split" | "rsplit" | "splitlines" => List(&parts[0]),
        "partition" | "rpartition" => Tuple(parts),
        _ if method.starts_with("__") => Unknown,
        _ => parts[0],
    }
}

/// Whether it changes a buffer that it is given.
pub fn changes_receiver(name: &str) -> bool {
    match name.strip_prefix("builtins.").unwrap_or(name).rsplit_once('.') {
        Some(("bytearray", method)) => {
            matches!(
                method,
                "append" | "extend" | "insert" | "pop" | "remove" | "reverse" | "clear" | "__init__"
            )
        }
        other => other == Some(("_struct", "pack_into")),
    }
}

/// Whether its arguments after the first name an encoding and an error handler.
pub fn takes_codec(name: &str) -> bool {
    matches!(name.rsplit('.').next(), Some("encode" | "decode" | "str" | "bytes" | "bytearray"))
}

pub fn is_built_in_codec(name: &str) -> bool {
    BUILT_IN_CODECS.iter().any(|known| known.eq_ignore_ascii_case(name))
}
