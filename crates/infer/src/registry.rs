//! What is known about built-in functions and methods, by their dotted names.

use std::ops::RangeInclusive;

use frazil_abi::{Buffer, Reach};
use frazil_flow::Op;
use frazil_ir::{Primitive, primitives as p};

/// The built-in types that `isinstance` and attribute access know.
pub const TYPES: &[&str] = &[
    "builtins.object",
    "builtins.bool",
    "builtins.int",
    "builtins.float",
    "builtins.complex",
    "builtins.str",
    "builtins.bytes",
    "builtins.bytearray",
    "builtins.tuple",
    "builtins.list",
    "builtins.dict",
    "builtins.set",
    "builtins.frozenset",
    "builtins.range",
    "builtins.slice",
    "array.array",
    "collections.deque",
    "collections.defaultdict",
    "collections.OrderedDict",
];

/// The modules of the standard library whose Python is compiled.
pub const STANDARD_MODULES: &[&str] = &[
    "bisect",
    "collections",
    "colorsys",
    "contextlib",
    "csv",
    "enum",
    "fractions",
    "functools",
    "graphlib",
    "heapq",
    "numbers",
    "operator",
    "random",
    "statistics",
];

/// For some abstract classes, all the built-in types that count as instances.
pub fn abstract_members(module: &str, class: &str) -> Option<&'static [&'static str]> {
    Some(match (module, class) {
        ("collections.abc", "Mapping" | "MutableMapping") => &["dict", "defaultdict", "OrderedDict"],
        ("collections.abc", "Set") => &["set", "frozenset"],
        ("collections.abc", "Sequence") => {
            &["list", "tuple", "str", "bytes", "bytearray", "range", "deque", "array"]
        }
        ("numbers", "Integral" | "Rational") => &["bool", "int"],
        ("numbers", "Real") => &["bool", "int", "float"],
        ("numbers", "Number" | "Complex") => &["bool", "int", "float", "complex"],
        _ => return None,
    })
}

/// NumPy's classes: that of each dtype's scalars, in the order of `DType`, and then that of arrays.
pub const NUMPY_TYPES: [&str; 13] = [
    "numpy.bool",
    "numpy.int8",
    "numpy.uint8",
    "numpy.int16",
    "numpy.uint16",
    "numpy.int32",
    "numpy.uint32",
    "numpy.int64",
    "numpy.uint64",
    "numpy.float32",
    "numpy.float64",
    "numpy.complex128",
    "numpy.ndarray",
];

/// Attributes of built-in types that take no receiver.
pub const STATIC_METHODS: &[&str] =
    &["fromisoformat", "fromordinal", "fromkeys", "from_bytes", "fromhex", "from_iterable", "maketrans"];

/// Whether a function of the standard library is best left to CPython: most only prepare a call of C code, or build a
/// function or a class.
pub fn is_called_out(module: &str, qualname: &str) -> bool {
    match module {
        "random" => qualname == "Random.seed",
        // These choose at run time between exact types of number.
        "statistics" => {
            qualname.starts_with('_')
                || matches!(
                    qualname,
                    "mean" | "harmonic_mean" | "variance" | "pvariance" | "stdev" | "pstdev"
                )
        }
        "collections" => qualname == "namedtuple",
        "contextlib" => !matches!(
            qualname.split_once('.'),
            Some(
                ("suppress" | "nullcontext" | "closing" | "contextmanager", _)
                    | ("_GeneratorContextManagerBase", "__init__")
                    | ("_GeneratorContextManager", _)
            )
        ),
        "functools" => !qualname.starts_with('_') || qualname.starts_with("_lru_cache_wrapper"),
        _ => false,
    }
}

/// The functions of `math` that are one primitive on floats, with their number of arguments.
static FLOAT_FUNCTIONS: &[(&str, usize, &Primitive)] = &[
    ("sqrt", 1, &p::SQRT),
    ("cbrt", 1, &p::CBRT),
    ("fabs", 1, &p::FLOAT_ABSOLUTE),
    ("sin", 1, &p::SIN),
    ("cos", 1, &p::COS),
    ("tan", 1, &p::TAN),
    ("asin", 1, &p::ASIN),
    ("acos", 1, &p::ACOS),
    ("atan", 1, &p::ATAN),
    ("sinh", 1, &p::SINH),
    ("cosh", 1, &p::COSH),
    ("tanh", 1, &p::TANH),
    ("asinh", 1, &p::ASINH),
    ("acosh", 1, &p::ACOSH),
    ("atanh", 1, &p::ATANH),
    ("exp", 1, &p::EXP),
    ("exp2", 1, &p::EXP2),
    ("expm1", 1, &p::EXPM1),
    ("log", 1, &p::LOG),
    ("log2", 1, &p::LOG2),
    ("log10", 1, &p::LOG10),
    ("log1p", 1, &p::LOG1P),
    ("erf", 1, &p::ERF),
    ("erfc", 1, &p::ERFC),
    ("radians", 1, &p::RADIANS),
    ("degrees", 1, &p::DEGREES),
    ("isnan", 1, &p::ISNAN),
    ("isinf", 1, &p::ISINF),
    ("isfinite", 1, &p::ISFINITE),
    ("atan2", 2, &p::ATAN2),
    ("pow", 2, &p::POW),
    ("fmod", 2, &p::FMOD),
    ("copysign", 2, &p::COPYSIGN),
];

pub fn float_function(name: &str, arguments: usize) -> Option<&'static Primitive> {
    let name = name.strip_prefix("math.")?;
    FLOAT_FUNCTIONS.iter().find(|row| (row.0, row.1) == (name, arguments)).map(|row| row.2)
}

/// The lengths of `items` for which `function(*items)` is compiled.
pub fn usual_argument_counts(name: &str) -> Option<RangeInclusive<usize>> {
    Some(match name.rsplit_once('.')? {
        ("_operator", "neg" | "pos" | "invert" | "inv" | "abs" | "truth" | "not_") => 1..=1,
        ("_operator", _) | ("builtins", "complex" | "divmod" | "pow") | ("math", "gcd" | "dist") => 2..=2,
        ("builtins", "abs" | "float" | "int" | "len") | ("math", "floor" | "ceil") => 1..=1,
        ("builtins", "min" | "max") | ("math", "hypot") => 2..=3,
        ("builtins", "range" | "slice") => 1..=3,
        ("builtins", "round") => 1..=2,
        ("datetime", "date") => 3..=3,
        _ => (1..=2).find(|count| float_function(name, *count).is_some()).map(|count| count..=count)?,
    })
}

/// The function of `frazil._library` that stands for a built-in with this many positional arguments.
pub fn library_function(name: &str, arguments: usize) -> Option<&'static str> {
    Some(match (name.strip_prefix("builtins.").unwrap_or(name), arguments) {
        ("sum", _) => "plain_sum",
        ("min", 1) => "least",
        ("min", _) => "least_argument",
        ("max", 1) => "greatest",
        ("max", _) => "greatest_argument",
        ("any", _) => "any_true",
        ("all", _) => "all_true",
        ("sorted", _) => "sorted_list",
        ("map", 2) => "map_one",
        ("map", 3..=6) => "map_several",
        ("filter", _) => "filter_items",
        ("dict.fromkeys", _) => "dict_from_keys",
        ("list.sort", _) => "list_sort",
        ("list.reverse", _) => "list_reverse",
        ("list.remove", _) => "list_remove",
        ("list.index" | "tuple.index", 2) => "sequence_index",
        ("list.count" | "tuple.count", _) => "sequence_count",
        ("_heapq.heappush", _) => "heap_push",
        ("_heapq.heappop", _) => "heap_pop",
        ("_heapq.heapify", _) => "heap_from_list",
        ("_heapq.heapreplace", _) => "heap_replace",
        ("_heapq.heappushpop", _) => "heap_push_and_pop",
        ("_heapq._heappop_max", _) => "heap_pop_reversed",
        ("_heapq._heapify_max", _) => "heap_from_list_reversed",
        ("_heapq._heapreplace_max", _) => "heap_replace_reversed",
        ("_bisect.bisect_left", 2..) => "bisect_left",
        ("_bisect.bisect_right", 2..) => "bisect_right",
        ("_bisect.insort_left", 2..) => "insort_left",
        ("_bisect.insort_right", 2..) => "insort_right",
        ("_collections._count_elements", 2) => "count_elements",
        ("_functools.reduce", 2..) => "reduce_items",
        ("itertools.accumulate", _) => "start_accumulate",
        ("itertools.chain", _) => "chain_arguments",
        ("itertools.chain.from_iterable", _) => "chain_all",
        ("itertools.compress", _) => "start_compress",
        ("itertools.cycle", _) => "start_cycle",
        ("itertools.dropwhile", _) => "start_dropwhile",
        ("itertools.filterfalse", _) => "start_filterfalse",
        ("itertools.groupby", _) => "start_groupby",
        ("itertools.islice", 2) => "islice_to",
        ("itertools.islice", 3 | 4) => "islice_between",
        ("itertools.pairwise", _) => "start_pairwise",
        ("itertools.repeat", _) => "start_repeat",
        ("itertools.starmap", _) => "start_starmap",
        ("itertools.takewhile", _) => "start_takewhile",
        ("itertools.zip_longest", 2) => "zip_longest_two",
        _ => return None,
    })
}

/// What a call out is expected to give. A guard catches anything else.
#[derive(Clone, Copy)]
pub enum Returns {
    /// Only watching it can tell.
    Unknown,
    None,
    Bool,
    Int,
    Float,
    Complex,
    Str,
    Bytes,
    Buffer(Buffer),
    Object,
    List(&'static Returns),
    Tuple(&'static [Returns]),
}

/// The result of a function that CPython runs, and what it can reach when its arguments are plain data.
pub fn description(name: &str) -> Option<(Returns, Reach)> {
    let name = name.strip_prefix("builtins.").unwrap_or(name);
    let returns = match name.rsplit_once('.').unwrap_or(("", name)) {
        ("", "print") => return Some((Returns::None, Reach::Anything)),
        ("", "object" | "open" | "map" | "filter" | "enumerate" | "zip")
        | ("_csv", "reader" | "writer")
        | ("_io", "StringIO" | "BytesIO")
        | ("itertools", "chain" | "groupby" | "islice")
        | ("_struct", "iter_unpack") => return Some((Returns::Object, Reach::Anything)),
        ("", "hasattr" | "isinstance" | "issubclass" | "callable") => {
            return Some((Returns::Bool, Reach::Anything));
        }
        ("_struct.Struct", "pack") => Returns::Bytes,
        ("array.array", "append" | "extend" | "pop" | "insert" | "reverse" | "tolist" | "frombytes") => {
            Returns::Unknown
        }
        _ => crate::pure_functions::result_of(name)?,
    };
    Some((returns, Reach::Operands))
}

/// What an operation is known to give without having been recorded, which in the standard library it never is.
pub fn result_in(module: &str, function: &str, op: &Op) -> Option<Returns> {
    match (module, op) {
        (_, Op::GetAttr { name, .. }) if &**name == "__name__" => Some(Returns::Str),
        ("frazil._library.iterators", Op::Call { .. }) if matches!(function, "map_one" | "filter_items") => {
            Some(Returns::Object)
        }
        ("csv", Op::Call { .. }) if function.ends_with(".__init__") => Some(Returns::Object),
        ("csv", Op::Call { .. }) if function.starts_with("DictReader.") => Some(Returns::List(&Returns::Str)),
        ("csv", Op::Call { .. }) if function == "DictWriter.writerow" => Some(Returns::Int),
        _ => None,
    }
}

/// Whether it is what `contextlib.contextmanager` makes of a generator function.
pub fn is_manager_helper(module: &str, qualname: &str) -> bool {
    (module, qualname) == ("contextlib", "contextmanager.<locals>.helper")
}
