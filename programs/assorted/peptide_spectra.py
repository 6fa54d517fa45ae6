"""Identify peptides from tandem mass spectra, with a reversed-sequence decoy search for the FDR."""
import bisect
import io
import math
import random
import re
import sys
from collections import Counter, namedtuple
from itertools import accumulate, takewhile

RESIDUE = dict(G=57.02146, A=71.03711, S=87.03203, P=97.05276, V=99.06841, T=101.04768, C=160.03065,
               L=113.08406, N=114.04293, D=115.02694, Q=128.05858, K=128.09496, E=129.04259, M=131.04049,
               H=137.05891, F=147.06841, R=156.10111, Y=163.06333, W=186.07931, m=147.03540)
WATER, PROTON = 18.01056, 1.00728
TRYPSIN = re.compile(r"(?<=[KR])(?!P)")

Peptide = namedtuple("Peptide", ["mass", "sequence", "protein"])
Hit = namedtuple("Hit", ["score", "title", "peptide"])


def digest(name, protein, missed=1):
    pieces = [p for p in TRYPSIN.split(protein) if p]
    for i in range(len(pieces)):
        for j in range(i + 1, min(i + missed + 1, len(pieces)) + 1):
            plain = "".join(pieces[i:j])
            if 7 <= len(plain) <= 24:
                for seq in dict.fromkeys([plain, plain.replace("M", "m", 1)]):  # m is oxidised methionine
                    yield Peptide(sum(RESIDUE[aa] for aa in seq) + WATER, seq, name)


def fragments(sequence):
    *prefixes, total = accumulate(RESIDUE[aa] for aa in sequence)
    return {"b": [m + PROTON for m in prefixes], "y": [total - m + WATER + PROTON for m in prefixes]}


def acquire(out, peptides, n):
    for scan in range(n):
        peptide, charge = random.choice(peptides), random.choice((2, 2, 3))
        quality = random.uniform(0.05, 0.8)
        peaks = [(mz + random.gauss(0, 0.08), random.lognormvariate(6, 1))
                 for series in fragments(peptide.sequence).values() for mz in series if random.random() < quality]
        peaks += [(random.uniform(150, peptide.mass), random.lognormvariate(5, 1)) for _ in range(30)]
        out.write(f"BEGIN IONS\nTITLE=scan{scan}\nPEPMASS={peptide.mass / charge + PROTON:.4f}\nCHARGE={charge}+\n")
        out.writelines("%.3f %.1f\n" % peak for peak in sorted(peaks))
        out.write("END IONS\n")


def read_mgf(handle):
    for line in map(str.strip, handle):
        if line == "BEGIN IONS":
            spectrum = {"mz": [], "intensity": []}
        elif line == "END IONS":
            yield spectrum
        elif line[0].isdigit():
            mz, intensity = map(float, line.split())
            spectrum["mz"].append(mz)
            spectrum["intensity"].append(intensity)
        else:
            key, value = line.split("=", 1)
            spectrum[key.lower()] = value


def hyperscore(spectrum, sequence, tolerance=0.25):
    observed = spectrum["mz"]
    signal, orderings = 0.0, 1
    for series in fragments(sequence).values():
        matched = 0
        for mz in series:
            i = bisect.bisect_left(observed, mz - tolerance)
            if i < len(observed) and observed[i] <= mz + tolerance:
                matched += 1
                signal += spectrum["intensity"][i]
        orderings *= math.factorial(matched)
    return math.log1p(signal) + math.log(orderings)


def search(spectrum, database, masses, window=1.5):
    mass = (float(spectrum["pepmass"]) - PROTON) * int(spectrum["charge"].rstrip("+"))
    candidates = database[bisect.bisect(masses, mass - window):bisect.bisect(masses, mass + window)]
    return max(Hit(hyperscore(spectrum, p.sequence), spectrum["title"], p) for p in candidates)


def q_values(hits):
    decoys = accumulate(int(h.peptide.protein.startswith("rev_")) for h in hits)
    fdr = [d / max(rank - d, 1) for rank, d in enumerate(decoys, 1)]
    return list(accumulate(reversed(fdr), min))[::-1]


def main(argv):
    scale = int(argv[1]) if len(argv) > 1 else 10
    random.seed(2718)
    proteins = {f"P{i:04d}": "".join(random.choices("GGAASSPVVTCLLLNDQKKEEMHFRYW", k=random.randint(150, 600)))
                for i in range(200)}
    targets = [p for name, seq in proteins.items() for p in digest(name, seq)]
    database = sorted(targets + [p for name, seq in proteins.items() for p in digest("rev_" + name, seq[::-1])])
    masses = [p.mass for p in database]
    with io.StringIO() as run:
        acquire(run, targets[:len(targets) // 4], 380 * scale)
        run.seek(0)
        hits = sorted((search(s, database, masses) for s in read_mgf(run)), reverse=True)

    print(f"{len(hits)} spectra searched against {len(database)} peptides")
    scored = list(zip(q_values(hits), hits))
    for level in (0.001, 0.01, 0.05):
        accepted = [hit for _, hit in takewhile(lambda pair: pair[0] <= level, scored)]
        print(f"FDR {level:.1%}: {len(accepted)} spectra, {len({h.peptide.sequence for h in accepted})} peptides")
    print("best covered:", Counter(h.peptide.protein for h in accepted).most_common(4))
    for score, title, peptide in hits[:5]:
        print(f"{title:10} {score:6.2f} {peptide.mass:10.4f} {peptide.sequence.replace('m', 'M[ox]')}")


if __name__ == "__main__":
    main(sys.argv)
