//! Damaged Fortran, and directives of any form, give a translation or an error, and never a panic.

use frazil_translate::{Language, Options, Source, translate};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const FORTRAN: &[(&str, &str)] = &[
    ("control.f", include_str!("../../../tests/translation/fortran/control.f")),
    ("legacy.f", include_str!("../../../tests/translation/fortran/legacy.f")),
    ("arrays.f90", include_str!("../../../tests/translation/fortran/arrays.f90")),
    ("records.f90", include_str!("../../../tests/translation/fortran/records.f90")),
];

/// What means something to the code that joins lines. `|` parts them.
const PIECES_OF_LINES: &str = "\n|\n      |\n     &|\n     1|\n\t|\n\t1|\n   10 |\nC|\n*|\n#|\r|\x0c| |\t|&|!|;|'|\"\
    |(|)|,|=|*|/|.|:|0|10|99999999999999999999|5H|1h|FORMAT(|DO 10 |END|IF(|é|€|\u{a0}|\u{3000}|\0|\nC$OMP |\n!$acc&\
    |                                                                  ";

const PIECES_OF_DIRECTIVES: &str = " | | |\t|(|)|,|:|[|]|&|!|\\|+|é|\u{a0}|1|i|n|total|parallel |for |do |simd |end \
    |loop |critical|atomic|declare |sections|private(|reduction(+:|collapse(|schedule(static|default(|if(|.and.";

/// Each has places for three directives, marked `@`.
const HOSTS: &[(&str, &str)] = &[
    (
        "a.py",
        "def f(n: int) -> int:\n    total = 0\n    # @\n    for i in range(n):\n        # @\n        total += i\n    \
         # @\n    return total\n",
    ),
    (
        "a.cpp",
        "int f(int n) {\nint total = 0;\n#pragma @\nfor (int i = 0; i < n; i++) {\n#pragma @\ntotal += i;\n}\n\
         #pragma @\nreturn total;\n}\n",
    ),
    (
        "a.f",
        "      SUBROUTINE F(N, TOTAL)\nC$@\n      DO 10 I = 1, N\nC$@\n      TOTAL = TOTAL + I\n   10 CONTINUE\nC$@\n      \
         END\n",
    ),
    ("a.f90", "subroutine f(n, total)\n!$@\ndo i = 1, n\n!$@\ntotal = total + i\nend do\n!$@\nend\n"),
];

fn made_of(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(pieces.split('|').collect::<Vec<_>>()), 0..=most)
        .prop_map(|all| all.concat())
}

fn directives() -> impl Strategy<Value = String> {
    let starts = ["omp ", "omp parallel ", "omp parallel for ", "omp end ", "acc loop ", "acc kernels "];
    (select(starts.to_vec()), made_of(PIECES_OF_DIRECTIVES, 7))
        .prop_map(|(start, rest)| format!("{start}{rest}"))
}

fn check(path: &str, text: &str, to: Language) {
    let options = Options { to, from: None, transformations: Default::default() };
    if let Err(errors) = translate(&[Source::new(path, text)], &options) {
        assert!(errors.to_string().contains("error"), "a refusal must say why");
    }
}

proptest! {
    // `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arbitrary_lines(text in made_of(PIECES_OF_LINES, 30), path in select(vec!["a.f", "a.f90"])) {
        check(path, &text, Language::Python);
    }

    #[test]
    fn damaged_fortran(
        (path, text) in select(FORTRAN),
        edits in prop::collection::vec((any::<Index>(), 0..6usize, made_of(PIECES_OF_LINES, 2)), 1..3),
    ) {
        let mut characters: Vec<char> = text.chars().collect();
        for (place, removed, inserted) in edits {
            let start = place.index(characters.len());
            characters.splice(start..characters.len().min(start + removed), inserted.chars());
        }
        check(path, &String::from_iter(characters), Language::Python);
    }

    #[test]
    fn arbitrary_directives(
        (path, host) in select(HOSTS),
        directives in prop::array::uniform3(directives()),
        to in select(vec![Language::Python, Language::Cpp, Language::Fortran]),
    ) {
        let text = directives.iter().fold(host.to_owned(), |text, directive| text.replacen('@', directive, 1));
        check(path, &text, to);
    }
}
