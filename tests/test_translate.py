"""`frazil translate` from Fortran and C++ to Python. The original's compiler gives the expected result."""

import random
import re
import sys

import frazil
import numpy as np
import pytest
from harness import run, run_frazil
from translating import SAMPLES, assert_translation_agrees, load

quick = pytest.mark.quick

PROGRAMS = sorted([*SAMPLES.glob("fortran/*"), *SAMPLES.glob("cpp/*")])
FIXED = """\
C     Sums the squares.
      SUBROUTINE SUMSQ(N, X, TOTAL)
      DOUBLE PRECISION X(N), TOTAL
      TOTAL = 0
      DO 10 I = 1, N
         TOTAL = TOTAL +
     &      X(I) * X(I)
   10 CONTINUE
      END
"""


def from_fortran(text):
    return frazil.translate(text=text, from_="fortran", to="python")


def from_cpp(text):
    return frazil.translate(text=text, from_="cpp", to="python")


def errors_of(translate, text):
    """The line and the first line of text of each error."""
    with pytest.raises(frazil.TranslationError) as caught:
        translate(text)
    assert all("help:" in message for message, _, _ in caught.value.errors)
    return [
        (line, message.partition("\n")[0].removeprefix("error: ")) for message, _, line in caught.value.errors
    ]


def command(*arguments, cwd):
    return run(sys.executable, "-m", "frazil", "translate", *arguments, cwd=cwd)


@pytest.mark.parametrize("sample", PROGRAMS, ids=lambda path: path.name)
def test_a_program_agrees_with_its_translation(sample, tmp_path):
    assert_translation_agrees([sample], tmp_path)


@quick
@pytest.mark.parametrize("sample", PROGRAMS, ids=lambda path: path.name)
def test_no_comment_is_lost(sample):
    marker = {".cpp": r"(?://|/\*|^ \*) (.*?)(?: \*/)?$", ".f90": r"! (.*)", ".f": r"^[C*] +(.*)"}[
        sample.suffix
    ]
    comments = re.findall(marker, sample.read_text(), re.MULTILINE)
    python = frazil.translate(sample, to="python")
    compile(python, sample.name, "exec")
    assert comments
    assert [comment for comment in comments if comment not in python] == []


def random_jumps(generator, number):
    """A function of labels, loops and jumps. Its result records the path, and its fuel ends every cycle."""
    labels = iter(range(1, 1000))

    def block(depth, outer):
        own = [next(labels) for _ in range(generator.randint(1, 5))]
        lines = []
        for label in own:
            lines.append(f"{label} path = mod(path * 31 + {label}, 10007)")
            lines.append("fuel = fuel - 1; if (fuel < 0) return")
            test, target = f"(mod(path, 7) < {generator.randint(1, 5)})", generator.choice(own + outer)
            kind = generator.randrange(6 if depth < 3 else 3)
            if kind < 3:
                lines.append(
                    ["", f"if {test} goto {target}", f"goto {target}"][min(kind, 1 + (label % 4 == 0))]
                )
            elif kind == 3:
                then, otherwise = block(depth + 1, own + outer), block(depth + 1, own + outer)
                lines += [f"if {test} then", *then, "else", *otherwise, "end if"]
            else:
                leave = f"if {test} {generator.choice(['exit', 'cycle'])}"
                lines += [
                    f"do i{depth} = 1, 3",
                    *block(depth + 1, own + outer),
                    leave,
                    "path = path + 1",
                    "end do",
                ]
        return lines

    start = [f"integer function f{number}(seed) result(path)", "integer seed, fuel", "path = seed; fuel = 60"]
    return [*start, *block(0, []), "end"]


def test_any_tangle_of_jumps_takes_the_same_path(tmp_path):
    generator = random.Random(0)
    functions = [line for number in range(150) for line in random_jumps(generator, number)]
    calls = [f"print *, (f{number}(seed), seed = 1, 12)" for number in range(150)]
    source = tmp_path / "jumps.f90"
    source.write_text("\n".join([*functions, "implicit integer (a-z)", *calls, "end", ""]))
    assert_translation_agrees([source], tmp_path)


@quick
def test_a_legacy_loop_reads_as_python():
    assert from_fortran(FIXED).partition("# Sums")[2] == (
        " the squares.\n"
        'def sumsq(n: int, x: Annotated[NDArray[np.float64], "n"], total: float) -> float:\n'
        "    total = 0.0\n"
        "    for i in range(n):\n"
        "        total += x[i] * x[i]\n"
        "    return total\n"
    )


@quick
@pytest.mark.parametrize(
    "saved",
    [
        FIXED.lower().replace("sums", "Sums"),
        "\ufeff" + FIXED.replace("\n", "\r\n"),
        FIXED.rstrip("\n"),
        FIXED.replace("\n     &", "\n\t1").replace("\n      ", "\n\t").replace("   10 ", "10\t"),
        re.sub(r"(?m)^ .*", lambda line: line[0].ljust(72) + "SUM00010", FIXED),
        FIXED.replace("DO 10 I", "DO10I").replace("TOTAL = 0", "TO TAL = 0"),
    ],
    ids=["lower case", "mark and CRLF", "no last newline", "tabs", "sequence numbers", "blanks"],
)
def test_fixed_form_as_people_save_it(saved):
    assert from_fortran(saved) == from_fortran(FIXED)


@quick
def test_changed_scalars_are_returned_and_arrays_change_in_place(tmp_path):
    text = """
        subroutine solve(f, a, lda, steps, residual)
          integer, intent(in) :: lda
          integer, intent(inout) :: steps
          double precision :: a(lda, *)
          double precision, intent(out) :: residual
          status = 0
          call f(lda, a, status)
          a(2, 2) = status
          steps = steps + 1
          residual = a(1, 2)
        end
    """
    solve = load(from_fortran("program p\nend" + text), tmp_path).solve
    for a in np.arange(6.0), np.asfortranarray(np.arange(6.0).reshape(2, 3).T):
        assert solve(lambda lda, a, status: status + 7, a, 3, 10) == (11, 3.0)
        assert a.ravel("F").tolist() == [0, 1, 2, 3, 7, 5]
    with pytest.raises(ValueError, match="column order"):
        solve(None, np.zeros((4, 4)), 3, 0)


@quick
def test_a_missing_procedure_raises_an_error_that_names_it(tmp_path):
    module = load(from_fortran("subroutine s(x)\ncall elsewhere(x)\nend"), tmp_path)
    with pytest.raises(NotImplementedError, match="elsewhere"):
        module.s(1.0)


@quick
def test_directives_survive():
    fortran = """subroutine s(n, x, lambda)
        real x(n), lambda
        !$OMP PARALLEL DO PRIVATE(I) &
        !$OMP& REDUCTION(+:LAMBDA)
        do i = 1, n
          ! omp is only a word here
          lambda = lambda + x(i)
        end do
        !$OMP END PARALLEL DO
        end"""
    python = from_fortran(fortran)
    assert "    # omp parallel for private(i) reduction(+:lambda_)\n    for i in" in python
    assert python.count(" # omp") == 1
    cpp = "void f(int n) {\n#pragma acc parallel loop gang\nfor (int i = 0; i < n; i++) {}\n"
    cpp += "#pragma omp critical\n{ n++; }\n}"
    assert "# acc parallel loop gang\n    for i in" in from_cpp(cpp)
    assert "# omp critical\n    n += 1\n    # omp end critical" in from_cpp(cpp)


@quick
def test_every_error_in_fortran_is_reported_at_once():
    text = """subroutine one(a)
        real b(2), c
        equivalence (b(1), c)
        c = b(2)
        end
        subroutine two
        real, pointer :: p
        x = (1 +
        end
        subroutine three(k)
        goto 5
        do i = 1, 2
      5   k = 1
        end do
        end
        subroutine four
        implicit none
        y = 1
        end
        subroutine five
        call three(1.5)
        call six(m, m)
        end
        subroutine six(i, j)
        i = j + 1
        end"""
    assert errors_of(from_fortran, text) == [
        (3, "`equivalence` is not translated"),
        (7, "only a pointer to one object of a derived type is translated"),
        (8, "expected a value"),
        (11, "a jump to 5 enters a block"),
        (18, "`y` is not declared"),
        (21, "this is real(4), but `k` is integer(4)"),
        (22, "this is passed twice, and changed as `i`"),
    ]


@quick
def test_every_error_in_cpp_is_reported_at_once():
    text = """#define SQUARE(x) x * x
        double sum(double* p, int n) {
            double total = *(p + 1) + p[0];
            p++;
            long double wide = SQUARE(n);
            return total + wide + mystery(n);
        }
        union Bits { int i; float f; };"""
    assert errors_of(from_cpp, text) == [
        (1, "this macro is not translated"),
        (3, "pointer arithmetic is not translated"),
        (4, "pointer arithmetic is not translated"),
        (5, "Python has no `long double`"),
        (8, "this union specifier is not translated"),
    ]


@quick
@pytest.mark.parametrize("sample", PROGRAMS, ids=lambda path: path.name)
def test_a_damaged_file_is_an_error_and_never_a_crash(sample):
    text, generator = sample.read_text(), random.Random(0)
    language = "cpp" if sample.suffix == ".cpp" else "fortran"
    for _ in range(20):
        start = generator.randrange(len(text))
        damaged = (
            text[:start]
            + generator.choice(["", "é", "(", ","])
            + text[start + generator.choice([1, 3, 40]) :]
        )
        try:
            frazil.translate(text=damaged, from_=language, to="python")
        except frazil.TranslationError as error:
            assert error.errors


@quick
def test_a_macro_keeps_its_name():
    macros = "#define SQUARE(x) ((x) * (x))  // not pow\n#define MAX(a, b) ((a) >= (b) ? (a) : (b))\n"
    text = macros + "double f(int n, double x) { return MAX(SQUARE(n + 1) / 2, x); }\n"
    namespace = {}
    exec(from_cpp(text), namespace)
    assert (namespace["f"](2, 0.5), namespace["f"](0, 0.5)) == (4.0, 0.5)
    again = frazil.translate(text=text, from_="cpp", to="cpp")
    assert "SQUARE(n + 1)" in again and "return MAX(" in again
    assert errors_of(from_cpp, macros + "int f(int n) { return SQUARE(n++); }") == [
        (3, "an argument of this macro may have side effects")
    ]


TOO_DEEP = {
    "brackets.f90": lambda n: f"x = {'(' * n}1{')' * n}\nend",
    "chain.f90": lambda n: f"x = 1{' + x' * n}\nend",
    "signs.f90": lambda n: f"x = {'-' * n}1\nend",
    "blocks.f90": lambda n: "if (x > 0) then\n" * n + "end if\n" * n + "end",
    "branches.f90": lambda n: "if (x > 0) then\n" + "else if (x > 1) then\nx = 1\n" * n + "end if\nend",
    "cases.f90": lambda n: "select case (i)\n" + "case (1)\nx = 1\n" * n + "end select\nend",
    "chain.cpp": lambda n: f"int f(int x) {{ return x{' + x' * n}; }}",
    "blocks.cpp": lambda n: f"void f(int x) {{ {'if (x) {' * n}{'}' * n} }}",
}


@pytest.mark.parametrize("name", TOO_DEEP)
def test_deep_code_gives_one_error(name):
    translate = from_cpp if name.endswith("cpp") else from_fortran
    compile(translate(TOO_DEEP[name](40)), name, "exec")
    [(_, message)] = errors_of(translate, TOO_DEEP[name](30_000))
    assert "too deeply" in message or "more than 1000" in message


@pytest.mark.parametrize("name", ["chain.f90", "branches.f90", "cases.f90"])
def test_fortran_just_inside_a_limit_gives_valid_python(name):
    assert run(sys.executable, "-c", from_fortran(TOO_DEEP[name](990))).stderr == ""


@quick
def test_the_command_joins_sources_in_any_order(tmp_path):
    (tmp_path / "main.f90").write_text("use sizes\ninclude 'twice.inc'\nprint '(i0)', twice(n)\nend")
    (tmp_path / "twice.inc").write_text("integer twice\ntwice(k) = 2 * k")
    (tmp_path / "sizes.F90").write_bytes(b"module sizes ! Gr\xf6\xdfe\ninteger :: n = 21\nend module")
    result = command("main.f90", "sizes.F90", "--to", "python", "-o", "out.py", cwd=tmp_path)
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "")
    assert "Größe" in (tmp_path / "out.py").read_text(encoding="utf-8")
    assert run(sys.executable, tmp_path / "out.py").stdout == "42\n"


@quick
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bad.f90", "-o", "out.py"], "bad.f90:1:"),
        (["absent.f", "-o", "out.py"], "cannot read absent.f"),
        (["out.py", "bad.f90"], "one language at a time"),
        (["notes.txt"], "--from"),
        (["good.f", "-o", "good.f"], "one of the sources"),
        (["good.f", "-o", "nowhere/out.py"], "cannot write nowhere/out.py"),
    ],
)
def test_a_failed_command_changes_no_file(tmp_path, arguments, message):
    files = {"bad.f90": "x = = 1\nend\n", "good.f": FIXED, "notes.txt": FIXED, "out.py": "kept"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = command(*arguments, "--to", "python", cwd=tmp_path)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


@quick
def test_the_function_explains_its_misuse():
    with pytest.raises(TypeError, match="text="):
        frazil.translate(FIXED, to="python")
    with pytest.raises(TypeError, match="from_="):
        frazil.translate(text=FIXED, to="python")
    with pytest.raises(ValueError, match="cobol"):
        frazil.translate(text=FIXED, from_="fortran", to="cobol")


def test_translated_fortran_runs_natively(tmp_path, cache_dir):
    program = tmp_path / "program.py"
    program.write_text(from_fortran(FIXED) + "print(sumsq(1000, np.arange(1000.0), 0.0))\n")
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert (result.stdout, result.ran_natively) == ("332833500.0\n", True)


def test_a_function_whose_body_is_a_try_block(tmp_path):
    text = 'int f(int n) try { if (n) throw std::runtime_error("no"); return 1; } catch (...) { return 2; }'
    module = load(from_cpp(text), tmp_path)
    assert (module.f(0), module.f(1)) == (1, 2)
