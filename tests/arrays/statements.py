"""Statements that set `r`, which `sweep.py` tries on random dtypes, shapes, strides and values.

`a` and `b` are arrays of one shape, and `m` is a mask of it. `v` is as long as their last axis, and `w`
as their first. `k` holds indexes into the first axis. `s` and `t` are NumPy scalars, `n` is an `int`, and
`x` is a `float`.
"""

OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
UNARY = """negative absolute sign square sqrt reciprocal floor ceil trunc rint fabs isnan isinf isfinite
invert logical_not exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan arcsin arccos arctan sinh cosh tanh
arcsinh deg2rad degrees round"""
BINARY = """minimum maximum fmin fmax fmod power arctan2 hypot copysign logaddexp gcd logical_and logical_or
logical_xor add subtract multiply"""
REDUCTIONS = ["sum", "mean", "prod", "min", "max", "any", "all", "argmin", "argmax"]
DTYPES = [
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float32",
    "float64",
    "complex128",
]


def expressions(text):
    return [f"r = {line.strip()}" for line in text.strip().split(";")]


def updates(text):
    """Each starts from a copy of `a` that has the same layout."""
    return [f"r = np.array(a); {line.strip()}" for line in text.strip().splitlines()]


def pairs(*operands):
    return [f"r = {left} {op} {right}" for op in OPERATORS + COMPARISONS for left, right in operands]


TOPICS = {
    "scalars": [
        *pairs(
            ("s", "t"), ("s", "n"), ("x", "s"), ("s", "2"), ("(x if n > 2 else s)", "(t if x > 0 else 3)")
        ),
        *(f"r = np.{name}({operand})" for name in UNARY.split() for operand in "sx"),
        *(f"r = np.{name}(s, {operand})" for name in BINARY.split() for operand in "tn"),
        *(f"r = np.{dtype}({operand})" for dtype in DTYPES for operand in "snx"),
        *expressions("""
            s ** 3; (s + x) ** 6; (s * 1.1) ** 12; -s; ~s; abs(s); not s; int(s); float(s); round(s);
            s.item(); max(s, t); min(s, x); max(0, s, x); (s + t) % n; (s - n) % t;
            math.sqrt(abs(s)); math.floor(s); [1, 2, 3][s % 3];
            isinstance(s, float); np.clip(s, 1, 5); np.clip(x, s, 7); sum(k); sum(v[(0 < v) & (v < 9)]);
            max(v); divmod(s, t); s in (1, 2.0); f'{s}'
        """),
    ],
    "ufuncs": [
        *pairs(("a", "b"), ("a", "n"), ("x", "a"), ("a", "s"), ("v", "a"), ("a", "2"), ("a", "0.5")),
        *(f"r = np.{name}(a)" for name in UNARY.split()),
        *(f"r = np.{name}(a, {operand})" for name in BINARY.split() for operand in "bs"),
        *(f"r = a.astype(np.{dtype})" for dtype in DTYPES),
        *expressions("""
            -a; ~a; abs(a); a ** -1; a ** 3; a < 300; a * b + a - b / 3; np.exp(-a * a) * np.sin(b + 1);
            np.where(m, a, b); np.where(a > b, x, a); np.where(m, 1, 0); np.clip(a, 1, 5); a.clip(s, None);
            (a > 0) & (b < 2) | m; w[:, None] * v[None, :] + 1; np.outer(w, v); a.T + b.T; (a + v).T * 2
        """),
    ],
    "reductions": [
        *(
            f"r = {operand}.{name}({axis})"
            for name in REDUCTIONS
            for operand in ("a", "(a * b)", "a[1:]", "(a.T + 1)")
            for axis in ("", "axis=0", "axis=-1", "1")
        ),
        *expressions("""
            np.sum(v); m.sum(); (a > b).sum(); m[:0].sum(); np.count_nonzero(a);
            np.count_nonzero(m, axis=0); np.cumsum(v); a.cumsum();
            np.diff(v); v @ v; np.dot(v, v); np.dot(w, w[::-1]); np.linalg.norm(v); np.sum(np.exp(a - b));
            a.std(); a @ v; np.cross(v[:3], v[-3:]); np.sort(v); np.searchsorted(np.sort(v), s);
            np.sort(v).searchsorted(x, side="right"); np.abs(a - b).max(); np.argsort(v); w[::-1].argsort();
            np.argsort(v[::2], kind="stable"); np.sort(w, kind="stable"); np.sort(v[:0]); v[np.argsort(-v)]
        """),
    ],
    "products": expressions("""
        a @ v; w @ a; a @ a.T; a.T @ a; a @ b.T; a[::-1] @ v; a[:, ::2] @ v[::2]; a[:1] @ v; a[:, :1] @ a[:1];
        np.dot(a, v); np.dot(w, a); np.dot(a, a.T); a.T.dot(b); np.matmul(a.T, w); a[:, 0] @ w;
        v[1:] @ v[:-1]; np.dot(a[0], v); np.eye(n); np.identity(len(v)) @ v; a.var(); np.std(a);
        v.std(ddof=1); a.var(axis=0); np.std(a, axis=-1); a.std(0, ddof=n); np.var(a, axis=1, ddof=2);
        (a * b).var(); a.T.std(axis=0); np.linalg.solve(a[:3, :3], v[:3]);
        np.linalg.solve(a[:2, 1::-1], b[:2]); np.linalg.inv(a[:4, :4]); np.linalg.inv(a[::-1][:2, :2].T);
        np.linalg.det(a[:3, :3]); np.linalg.det(a @ a.T); np.linalg.cholesky(a[:3] @ a[:3].T);
        np.linalg.solve(a.T @ a + np.eye(len(v)), v[::-1])
    """),
    "recipes": expressions("""
        np.median(a); np.median(v[:4]); np.percentile(a, 30); np.percentile(v, x); np.percentile(w, 100);
        np.quantile(v, 0.75); np.quantile(a, 1 / x); np.ptp(a); np.average(v, weights=v[::-1]);
        np.trapezoid(v); np.average(v, weights=w); np.trapezoid(v, v[::-1]); np.trapezoid(w, dx=x);
        np.nansum(v); np.nanmean(w); np.nanmin(v); np.nanmax(-w); np.linalg.norm(a[:, 0]);
        np.linalg.norm(v[::-2]); np.trace(a); a.T.trace(); np.polyval(v[:5], x); np.polyval(w[:n], s);
        np.digitize(x, np.arange(n + 2) / 2); np.digitize(s, v[:3]); np.array_equal(a, b);
        np.array_equal(v, v); np.array_equal(v, w); np.array_equal(a, a[0]); np.isclose(a, b);
        np.isclose(s, x, 0.5); np.isclose(x, 1.7); np.isclose(v, 2.0, atol=x); np.allclose(a, a * 1.000001);
        np.allclose(v, x, rtol=0.9); np.round(v, n); np.round(x, 1); round(s, 2); w.round(3);
        np.linspace(0, x, n); np.linspace(s, 7.3); np.linspace(n, 1, 9, endpoint=False); np.cumprod(v[:40]);
        w.cumprod(); np.bincount(abs(k)); np.bincount(k, minlength=n); np.bincount(abs(k), v[:5]);
        np.bincount(v % 9); np.unique(v); np.unique(k[:n]); np.diag(v[:9]); np.roll(v, n); np.roll(w[:n], -1);
        np.roll(a, 1, 0); np.roll(a, k[0], axis=-1); np.roll(a, 2, n); np.roll(a, 1); np.repeat(v, n);
        w.repeat(3); np.delete(v, n); np.delete(w, k[0]); np.take(w, k); np.take(a, k); np.flipud(a);
        np.fliplr(a); np.expand_dims(a, -1); np.expand_dims(v, 0)
    """),
    "short": [
        *expressions("""
            v[:3] * x + w[:3]; v[:3] / w[-3:]; np.sqrt(v[:4] - 1); (v[:7] * v[-7:]).sum(); v[:8].sum();
            v[::-1][:5].mean(); (v[:16] > 1).any(); v[:3].all(); (v[:3] > s).sum();
            np.where(w[:2] > 1, 1 / w[:2], x); v[:3] + w[:1]; 1 / (v[:3] * s); v[:3].astype(np.float32);
            np.zeros(3) - v[:3]; np.rint(v[:17] / t); v[:6].prod(); a[:3, :3].sum(); a[1:6, ::2].mean();
            (a[:5, :5] * b[-5:, -5:]).sum(); a[:4, :3].T.sum(); a[::-1, ::-1][:3, :4].prod(); a[:3, :3].max();
            a[:2, :5].argmin(); (a[:3, :2] > b[:3, :1]).any(); (a[:4, :4] * a[:4, :4].T).sum()
        """),
        *updates("""
            r[:3] += b[:3] * x
            r[1:4] = r[:3]
            r[:6:2] = r[1:4]
            r[:3] /= r[2::-1]
            r[-1:] = s
            r[:2] = b[:2] > 1
        """),
    ],
    "loops": updates("""
        for i in range(len(r)): r[i] = np.exp(-a[i] / x) + np.sin(b[i])
        for i in range(len(r)): r[i] = np.log(np.cosh(r[i]) / b[i])
        for i in range(len(r)): r[i] = b[i] + 1; r[i] = np.cos(r[i])
        for i in range(1, len(r)): r[i] = np.tanh(r[i - 1])
        for i in range(12, len(r)): r[i] = np.arctan(r[i - 12]) + np.exp(s)
        for i in range(len(r) - 1): r[i] = np.sin(r[i + 1] ** 2)
        for i in range(1, len(r)): r[i] = x / (3 + r[i - 1]); r[-i] -= r[i - 1]
        for i in range(1, len(r)): r[i] = r[i - 1] * 0.5 + b[i]; r[k[i % 5]] = i
        for i in range(len(r) - 2, -1, -1): r[i] -= r[i + 1] * b[i] if w[i] > 1 else r[i + 1]
        for i in range(-2, len(v)): r[0, i] = (r[0, i - 1] + r[-1, i]) / 3
        for i in range(len(r)): r[i] = np.log(b[i]) if b[i] > 1 else 0
        for i in range(len(r)): r[0] += np.exp(-b[i] * b[i])
        for i in range(len(r)): r[-1] = r[-1] + np.cos(r[i])
        for i in range(len(r)): r[0] += a[i] * b[i]
        for i in range(len(r)): r[len(r) // 2] += r[i]
        for i in range(1, len(r)): r[0] = max(r[0], r[i] - b[i])
        for i in range(2, len(r)): r[0] += b[i]; r[1] -= r[0]; r[i] = r[1]
        for i in range(len(r)): r[0] += b[i]; r[n - 2] *= 0.5
        for i in range(len(r)): r[i] += 1; r[-2] += r[i]
        for i in range(len(w)): r[0, 0] += a[i, 0] * w[i]
        for i in range(len(v)): r[0, -1] -= r[0, i] * v[i]
        for i in range(len(v)): r[0, i] = np.exp(r[0, i] - v[i] ** 2)
        for i in range(len(r)): r[i] = (a[i] - b[i]) ** 2 + r[i] ** 3
        for i in range(len(r)): r[i] = math.sin(v[i % len(v)]) + math.exp(w[i])
        for i in range(len(r)): r[i] = (n if w[i] > 1 else x) ** 2 + w[i]
        for i in range(3): r[i] += b[2 - i] / a[i]
        for i in range(2, -1, -1): r[i] = r[i + 1] if w[i] > 1 else x
        for i in range(2): r[-1] = r[-1] * w[i]; r[0] = i
        for i in range(1, len(r)): r[i] = b[i] + min(r[i - 1], a[i], b[i - 1])
        for i in range(len(r)): r[i] = max(0, a[i]) - min(b[i], 1.5) + max(a[i], -a[i])
        for i in range(len(r)): r[i] = a[i] if b[i] > a[i] else b[i]
        for i in range(len(r)): r[k[i % 5]] = max(x, r[i]) * min(s, a[i])
        for row in r: row += 1 / row
        for i in range(len(r)): q = b[i] / a[i]; r[i] = q if w[i] > 1 else 0
        for i in range(len(r)): r[0] = a[i] / b[i]
        for row in r[1:]: row[0] /= row[-1]
        for i, row in enumerate(r): row[-1] = row[0] + w[i]
    """),
    "complex": [
        *expressions("""
            a + b; a - x; a * b; b * a; a * (a + b); a / b; x / a; a**2; a**x; -a; a.conj(); np.conj(s);
            abs(a); a == b; np.abs(s); abs(s); np.exp(a); np.sqrt(a); np.exp(1j * b); b * 0.5j + x;
            a.real * a.imag; a.imag[::-1]; s + t; s * t; t * s; s / t; x - s; s**2; s**n; s**t; -s; s.real;
            np.imag(s); s.conjugate(); s != t; t + 2j; 2j * t; 2j == t; np.exp(2j * x); np.multiply(s, s);
            complex(s); complex(t, x); s.item(); a.sum(); np.where(m, a, 0); a[m]; a[k]; np.cumsum(v);
            np.diff(v); np.append(b, s); b.astype(complex); v @ v; np.zeros(3, complex); np.array([s, t]);
            np.full(2, s); a.T.copy(); s in [t, s]; isinstance(s, complex)
        """),
        *updates("""
            r *= b
            r[0] = 1 + 2j
            r[m] = x
            r.real[...] = x
            r[1:] += r[:-1] * s
            for i in range(len(r)): r[i] = r[i] * s + b[i]
            for i in range(len(r)): r[0] += a[i] * np.exp(-1j * i)
            for i in range(1, len(r)): r[i] = r[i - 1] ** 2 * 0.01 - a[i].conjugate()
        """),
    ],
    "indexing": expressions("""
        np.flip(a); np.flip(a, 0);
        a[0]; a[-1]; a[n]; a[1:]; a[::-1]; a[::2]; a[n:-1]; a[-n::n]; a[..., 0]; a[..., None]; a[None];
        a[:, 0]; a[0, -1]; a[1:, ::-2]; a[:, None]; a[0][0]; a[k]; a[k, 0]; a[0, k[:1] * 0]; a[m]; v[v > 0];
        a[w > 0]; a[k[0]]; a[:k[0]]; w[k[:, None]]; a[:, k[:1] * 0]; a.T; a.ravel(); a.flatten(); a.copy();
        a.reshape(-1, 1); a.reshape(len(a), -1); a.transpose(1, 0); a.shape; a.size; len(a); a.ndim;
        a.dtype; np.nonzero(v); np.flatnonzero(m); np.where(w > 0)[0]; [row for row in a][-1];
        [e for e in a.flat][-1]; list(reversed(w))[0]; a is b; a[...] is a;
        [i for i in np.ndindex(a.shape)][-1]; a.tolist(); isinstance(a, np.ndarray); a == None
    """),
    "stores": [
        *(f"r = np.array(a); r {op}= {operand}" for op in OPERATORS for operand in ("b", "n", "v")),
        *updates("""
            r[0] = s
            r[-1] = x
            r[n] = n
            r[0, 0] += t
            r[:] = b
            r[...] = v
            r[1:] = r[:-1]
            r[:-1] = r[1:] * 2
            r[::-1] = r
            r[::2] = r[: (len(r) + 1) // 2]
            r[1:] += r[:-1]
            r[0] += r[-1]
            r[:, 0] -= w
            r += r.T
            r -= r[0]
            r[m] = 1
            r[m] = b[m]
            r[m] += 1
            r[k] = 3
            r[k] = b[k]
            r[k] += 1
            r[w > 0] = 0
            r[:2] = (1, 2)
            r.fill(s)
            np.add(a, b, out=r)
            np.multiply(r, r[::-1], r)
            np.sqrt(b, out=r)
            for i in range(len(r)): r[i] = r[i] + b[i] * s
            for i in range(1, len(r)): r[i] = r[i - 1] - b[i]
            for i in range(len(r)): r[i] = r[i - 1]
            for i in range(len(r)): r[i] += r[len(r) // 2]
            for i in range(12, len(r)): r[i] = r[i - 12] + b[i]
            for i in range(len(r)): r[i] = r[len(r) - 1 - i] + 1
            for i in range(len(r) - 1): r[i] = max(r[i + 1], b[i])

            for i in range(len(v)): r[0, i] *= v[-1 - i]
            for i in range(len(r) - 1, -1, -2): r[i] = i * n
        """),
    ],
    "creation": expressions("""
        np.zeros(n); np.zeros((n, 2), a.dtype); np.ones(a.shape, dtype='float32', order='F');
        np.full([2, n], s); np.full(3, x, int); np.zeros_like(a); np.ones_like(a, dtype=bool);
        np.full_like(a, n); np.arange(n); np.arange(2, n, 3); np.arange(n, -4, -2, dtype=float);
        np.array([s, t]); np.array([n, x]); np.array([[1, n], [s, 2]]); np.array((n, 2), np.int16);
        np.array([]); np.array(a); np.asarray(a, float); np.copy(a); np.concatenate((a, b));
        np.concatenate([a, b, a], axis=-1); np.vstack((a, v)); np.hstack([v, s, w]);
        np.column_stack((w, w)); np.append(a, s); np.stack([a, b], axis=1); np.append(v, w);
        np.append(v, [1, x]); np.append(a, b, axis=0); np.linspace(0, x, 5); np.array([v, v]);
        np.append(np.append(v.copy(), x), v)
    """),
}
