"""Lay out more of pyperformance's pure-Python benchmarks, as `from_pyperformance.py` does its ten."""

import sys
from pathlib import Path

from from_pyperformance import lay_out

# Those that give no result check their own.
LAPS = {
    "barnes_hut": "bm.bench_quadtree_nbody(1, 200, 20, 0.5); result = None",
    "comprehensions": "bm.bench_comprehensions(15000); result = None",
    "generators": "bm.bench_generators(6); result = None",
    "go": "for _ in range(2): result = bm.versus_cpu()",
    "hexiom": "bm.main(50, 25); result = None",
    "mdp": "if lap % 8 == 0: result = bm.Battle().evaluate(0.192)",
    "meteor_contest": (
        "board, cti, pieces = bm.get_puzzle(5, 10);"
        " bm.bench_meteor_contest(3, board, pieces, 60, bm.get_footprints(board, cti, pieces),"
        " bm.get_senh(board, cti)); result = None"
    ),
    "pidigits": "for _ in range(2): result = bm.calc_ndigits(2000)[-9:]",
    "pyflate": "bm.bench_pyflake(1, os.path.join(here, 'data', 'interpreter.tar.bz2')); result = None",
    "richards_super": "result = bm.Richards().run(6)",
}

if __name__ == "__main__":
    lay_out(LAPS, Path(sys.argv[1]))
