"""Replay a synthetic order flow through a price-time priority matching engine."""
from __future__ import annotations

import argparse
import bisect
import operator
import random
from collections import Counter, deque
from dataclasses import dataclass
from enum import Enum
from typing import Iterator, NamedTuple


class Side(Enum):
    BUY = 1
    SELL = -1

    @property
    def opposite(self) -> Side:
        return Side.SELL if self is Side.BUY else Side.BUY


@dataclass(slots=True)
class Order:
    oid: int
    desk: str
    side: Side
    qty: int
    limit: int | None = None


@dataclass(frozen=True)
class Cancel:
    oid: int


class Fill(NamedTuple):
    price: int
    qty: int
    taker: Order
    maker: Order


class Book:
    def __init__(self) -> None:
        self.prices: dict[Side, list[int]] = {side: [] for side in Side}
        self.levels: dict[int, deque[Order]] = {}
        self.live: dict[int, Order] = {}

    def execute(self, order: Order) -> Iterator[Fill]:
        prices = self.prices[order.side.opposite]
        best, acceptable = (0, operator.le) if order.side is Side.BUY else (-1, operator.ge)
        while order.qty and prices and (order.limit is None or acceptable(prices[best], order.limit)):
            queue = self.levels[prices[best]]
            maker = queue[0]
            if qty := min(order.qty, maker.qty):
                order.qty -= qty
                maker.qty -= qty
                yield Fill(prices[best], qty, order, maker)
            if maker.qty == 0:
                self.live.pop(queue.popleft().oid, None)
                if not queue:
                    del self.levels[prices.pop(best)]

    def rest(self, order: Order) -> None:
        if order.limit not in self.levels:
            bisect.insort(self.prices[order.side], order.limit)
            self.levels[order.limit] = deque()
        self.levels[order.limit].append(order)
        self.live[order.oid] = order


def order_flow(n: int, rng: random.Random) -> Iterator[Order | Cancel]:
    desks = ["alder", "birch", "cedar", "hazel", "larch", "rowan"]
    fair = 10_000.0
    for oid in range(n):
        fair += rng.gauss(0, 0.3)
        u = rng.random()
        if u < 0.3:
            yield Cancel(oid - rng.randint(1, 60))
            continue
        side = Side.BUY if rng.random() < 0.5 else Side.SELL
        limit = round(fair - side.value * (rng.expovariate(0.2) - 1)) if u < 0.9 else None
        yield Order(oid, rng.choice(desks), side, 10 * int(rng.paretovariate(1.8)), limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale", type=int, nargs="?", default=10)
    parser.add_argument("--seed", type=int, default=8)
    args = parser.parse_args()

    book, stats, position, cash = Book(), Counter(), Counter(), Counter()
    last = 0
    for message in order_flow(35_000 * args.scale, random.Random(args.seed)):
        match message:
            case Cancel(oid):
                try:
                    book.live.pop(oid).qty = 0
                    stats["cancelled"] += 1
                except KeyError:
                    stats["cancel rejected"] += 1
            case Order(limit=limit):
                for last, qty, *parties in book.execute(message):
                    stats["fills"] += 1
                    stats["volume"] += qty
                    for party in parties:
                        position[party.desk] += party.side.value * qty
                        cash[party.desk] -= party.side.value * qty * last
                if message.qty and limit is not None:
                    book.rest(message)

    for name, count in stats.most_common():
        print(f"{name:>16}: {count:,}")
    print(f"last trade {last / 100:.2f}, {len(book.live)} orders resting")
    for desk in sorted(position):
        print(f"{desk.title():<6} position {position[desk]:>+8,d}  P&L {(cash[desk] + position[desk] * last) / 100:>+12,.2f}")


if __name__ == "__main__":
    main()
