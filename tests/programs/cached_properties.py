"""`functools.cached_property`: filled once, hidden by the instance, and present in tracebacks."""

from functools import cached_property

from support import call, trace


class Sample:
    fills = 0

    def __init__(self, values):
        self.values = values

    @cached_property
    def mean(self):
        Sample.fills += 1
        return sum(self.values) / len(self.values)

    @cached_property
    def spread(self):
        return max(abs(value - self.mean) for value in self.values)


class Shifted(Sample):
    @cached_property
    def mean(self):
        return super().mean + 1


class Slotted:
    __slots__ = ()

    @cached_property
    def one(self):
        return 1


def summary(samples):
    return [(sample.spread, sample.mean, sample.spread) for sample in samples], Sample.fills


def fresh(count):
    total = 0
    for index in range(count):
        sample = Sample([index, 2.5, 7])
        if index % 3 == 0:
            sample.mean = 0.5
        total += sample.spread + sample.mean
    return total, list(vars(sample).items()), Sample.fills


def means_or_errors(samples):
    results = []
    for sample in samples:
        try:
            results.append(sample.mean)
        except ZeroDivisionError as error:
            entry, names = error.__traceback__, []
            while entry is not None:
                names.append(entry.tb_frame.f_code.co_name)
                entry = entry.tb_next
            results.append(names)
    return results


def read_one(instance):
    return instance.one


samples = [Sample([1.0, 4.0]), Sample([2.0])]
call(summary, samples)
call(summary, samples)
del samples[0].mean
call(summary, [*samples, Sample([3.0, 9.0])])
call(summary, [Shifted([1.0, 2.0])])
call(fresh, 10)
trace(summary, [Sample([1.0]), Sample([])])
for _ in range(3):
    call(means_or_errors, [Sample([1.0]), Sample([])])
call(read_one, Slotted())
