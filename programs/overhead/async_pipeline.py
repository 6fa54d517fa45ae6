"""Coroutines that pass messages through a queue."""

import asyncio
import sys


def label(n):
    return n * 7 % 13


async def produce(queue, count):
    for n in range(count):
        await queue.put(label(n))
    await queue.put(None)


async def consume(queue):
    total = 0
    while (item := await queue.get()) is not None:
        total += item
        await asyncio.sleep(0)
    return total


async def main(scale):
    queues = [asyncio.Queue(maxsize=8) for _ in range(4)]
    producers = [produce(queue, 8000 * scale) for queue in queues]
    results = await asyncio.gather(*map(consume, queues), *producers)
    print(results[: len(queues)])


asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 10))
