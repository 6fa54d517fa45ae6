"""Workers in other processes and threads run natively, and share one compile through the cache."""

import pytest
from harness import assert_prints, run_cpython, run_frazil

KERNEL = """
    import os
    import frazil

    def step(n):
        return 3 * n + 1 if n % 2 else n // 2

    {decorator}
    def longest_chain(start):
        longest = 0
        for n in range(start, start + 1000):
            length = 0
            while n != 1:
                n, length = step(n), length + 1
            longest = max(longest, length)
        return longest
"""
ANSWER = "[178, 181, 216, 237]\n"

# Each of the two workers waits for the other, so that both get a task.
POOLS = """
    import multiprocessing, sys
    from concurrent.futures import ProcessPoolExecutor

    def meet(given):
        global barrier
        barrier = given

    def task(start):
        locals()
        barrier.wait()
        return longest_chain(start), os.getpid(), frazil.stats()

    def main():
        context = multiprocessing.get_context(sys.argv[1])
        if sys.argv[1] == "spawn":
            pool = ProcessPoolExecutor(2, context, meet, (context.Barrier(2),))
            results = list(pool.map(task, range(1, 4000, 1000)))
        else:
            pool = context.Pool(2, meet, (context.Barrier(2),))
            results = pool.map(task, range(1, 4000, 1000), chunksize=1)
        with pool:
            print(list(pool.map(longest_chain, range(1, 4000, 1000))))
        workers = {pid: stats for _, pid, stats in results}.values()
        print([stats["regions_entered"] > 0 for stats in workers])
        print(sum(stats["regions_compiled"] for stats in workers))

    if __name__ == "__main__":
        main()
"""
JIT = KERNEL.format(decorator="@frazil.jit(strict=True)")


@pytest.mark.parametrize("method", ["fork", "spawn", pytest.param("forkserver", marks=pytest.mark.quick)])
def test_a_pool_compiles_a_jit_function_once(method, write_program, cache_dir):
    result = run_cpython(write_program(JIT + POOLS), method, FRAZIL_CACHE_DIR=cache_dir)
    assert_prints(result, f"{ANSWER}[True, True]\n1\n")


@pytest.mark.quick
def test_frazil_run_reaches_new_interpreters(write_program, cache_dir):
    source = KERNEL.format(decorator="") + POOLS
    # These stay in CPython, which leaves one region for the workers to compile.
    for name in ["def meet(given):", "def main():"]:
        source = source.replace(name, f"{name}\n        locals()")
    result = run_frazil(write_program(source), "spawn", cache=cache_dir, eager=True)
    assert_prints(result, f"{ANSWER}[True, True]\n1\n")


def test_threads_share_a_jit_function(write_program, cache_dir):
    program = write_program(f"""{JIT}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(3) as pool:
        print(list(pool.map(longest_chain, range(1, 4000, 1000))), frazil.stats()["regions_entered"] > 0)
    """)
    assert_prints(run_cpython(program, FRAZIL_CACHE_DIR=cache_dir), f"{ANSWER.strip()} True\n")


def test_a_dask_cluster_compiles_a_jit_function_once(write_program, cache_dir, tmp_path):
    pytest.importorskip("distributed")
    program = write_program(f"""{JIT}
    import logging
    from distributed import Client, LocalCluster

    if __name__ == "__main__":
        quiet = dict(dashboard_address=None, silence_logs=logging.CRITICAL, memory_limit=0)
        with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
            with Client(cluster) as client:
                workers = list(client.nthreads()) * 2
                starts = zip(range(1, 4000, 1000), workers)
                print(client.gather([client.submit(longest_chain, n, workers=[at]) for n, at in starts]))
                stats = client.run(frazil.stats).values()
        print([it["entries"] >= 2 for it in stats])
        print(sum(it["regions_compiled"] for it in stats))
    """)
    result = run_cpython(program, FRAZIL_CACHE_DIR=cache_dir, DASK_TEMPORARY_DIRECTORY=tmp_path)
    # A worker's other threads can interrupt the function, whose loops then become regions too.
    libraries = len(list(cache_dir.rglob("*.so")))
    assert (result.stdout, result.exit_code) == (f"{ANSWER}[True, True]\n{libraries}\n", 0), result.stderr


def test_a_function_sent_by_value_needs_no_file(write_program, cache_dir, tmp_path):
    pytest.importorskip("cloudpickle")
    sender = f"""{JIT}
    import cloudpickle, sys
    with open(sys.argv[1], "wb") as file:
        cloudpickle.dump(longest_chain, file)
    """
    for name, source in [("old", sender), ("new", sender.replace("3 * n + 1", "n + 1"))]:
        assert_prints(run_cpython(write_program(source), tmp_path / name, FRAZIL_CACHE_DIR=cache_dir), "")
    # The file now holds something else again.
    receiver = write_program("""
        import frazil, gc, pathlib, pickle, weakref
        here = pathlib.Path(__file__).parent
        for name in ["old", "new", "old"]:
            print(pickle.loads((here / name).read_bytes())(1), frazil.stats()["entries"])
        # A worker gets a copy with every task, and must not keep them all.
        helpers = []
        for _ in range(50):
            copy = pickle.loads((here / "old").read_bytes())
            copy(1)
            helpers.append(weakref.ref(copy.__globals__["step"].__code__))
            gc.collect()
        print(sum(helper() is not None for helper in helpers) < 25)
    """)
    assert_prints(run_cpython(receiver, FRAZIL_CACHE_DIR=cache_dir), "178 1\n19 2\n178 3\nTrue\n")
