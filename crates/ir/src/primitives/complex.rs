//! Complex numbers. Operands come as real and imaginary parts; a result is a struct of two floats.

use crate::{Primitive, Yields};

primitives! {
    COMPLEX_DIVIDE: Owned, fails("!FZ_COMPLEX_RESULT($r, fz_complex_divide, $0, $1, $2, $3)");
    COMPLEX_PRODUCT: Owned, fails("!FZ_COMPLEX_RESULT($r, fz_complex_product, $0, $1, $2, $3)");
    COMPLEX_OVER_REAL: Owned, fails("!FZ_COMPLEX_RESULT($r, fz_complex_over_real, $0, $1, $2)");
    REAL_OVER_COMPLEX: Owned, fails("!FZ_COMPLEX_RESULT($r, fz_real_over_complex, $0, $1, $2)");
    COMPLEX_POWER: Owned, fails("!FZ_COMPLEX_RESULT($r, fz_complex_power, $0, $1, $2, $3)");
    COMPLEX_ABSOLUTE: Float, fails("!fz_complex_absolute($0, $1, &$r)");
    COMPLEX_PHASE: Float, fails("!fz_complex_phase($0, $1, &$r)");
    COMPLEX_EXP: Owned, fails("!FZ_COMPLEX_RESULT($r, fz_complex_exp, $0, $1)");
    COMPLEX_SQRT: Owned, fails("!FZ_COMPLEX_RESULT($r, fz_complex_sqrt, $0, $1)");
    COMPLEX_RECT: Owned, fails("!FZ_COMPLEX_RESULT($r, fz_complex_rect, $0, $1)");
}
