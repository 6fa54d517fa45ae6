"""The forms of generated code, by type. `generate.py` says how their holes are filled.

Forms are parted by `;` or a new line. The first form of a type has no hole of that type.
"""

import re


def forms(text):
    return [form.strip() for form in re.split(r"[;\n]", text) if form.strip()]


def blocks(text):
    return text.strip().split("\n\n")


# Each of these is written out as it stands.
TOKENS = {
    "digit": forms("0; 1; 2; 3; 4; 5"),
    "step": forms("1; 2; 3; -1; -2"),
    "modulus": forms("2; 3; 7; 8; 10; -3; -8; 256; 1000003; 4294967296; 2305843009213693951"),
    "mask": forms("1; 7; 255; 0xFFFF; 0xFFFFFFFF; 0x7FFFFFFFFFFFFFFF; 0xFFFFFFFFFFFFFFFF; -4"),
    "shift": forms("0; 1; 3; 8; 31; 32; 33; 62; 63; 64; 65"),
    "order": forms("<; <=; >; >=; ==; !="),
    "ring": forms("+; -; +; -; *"),
    "bitwise": forms("&; |; ^"),
    "extreme": forms("min; max"),
    "error": forms("Exception; ArithmeticError; LookupError; ValueError; (IndexError, ZeroDivisionError)"),
    "dtype": forms("np.int8; np.uint8; np.int32; np.int64; np.uint64"),
}

# The simplest expressions of a type, beside its variables.
LEAVES = {
    "int": forms("0; 1; -1; 2; 3; 7; -5; 100; 255; n; a; b; a; b"),
    "edge": forms("2147483647; -2147483648; 4294967296; 9007199254740993; 9223372036854775807; 3037000500"),
    "small": forms("n; n; 0; 1; 2; 3; 4"),
    "index": forms("0; 0; 0; 1; -1; -1; -2; n % 2"),
    "float": forms("x; y; x; y; 0.0; -0.0; 0.5; 1.0; -2.5; 0.1; 3.0; 1e16; 1e-300; 1e300"),
    "number": forms("0; 1; a; x; 0.5; True"),
    "bool": forms("True; False; n > 2; a < b; x < y"),
    "str": forms("s; s; ''; 'a'; 'ab'; ' '; ','; 'fifteen letters'; 'é'; '12'; '€ and 𝄞'"),
    "any": forms("None; a; x; s; n; True"),
}

EXPRESSIONS = {
    "int": forms("""
        <small>; <edge>; <int> <ring> <int>; <int> <ring> <int>; <int> + <int>; <int> - <small>; -<int>
        ~<int>; <int> // (<int> or 1); <int> % (<int> or 1); <int> // <int>; <int> // <modulus>
        <int> % <modulus>; <int> * <int> % <modulus>; (<int> * <int> + <int>) & <mask>; <int> <bitwise> <int>
        <int> & <mask>; <int> << <shift>; <int> >> <shift>; <int> << <small>; <int> >> <small>
        <int> ** (<small> % 3); abs(<int>); <extreme>(<int>, <int>); <int> if <bool> else <int>
        <int> or <int>; <int> and <int>; <bool> + <bool>; pow(<int>, <small>, <modulus>)
        divmod(<int>, <modulus>)[<index>]; <int>.bit_length(); <int>.bit_count(); int(<float>); round(<float>)
        math.floor(<number>); math.ceil(<float>); round(<int>, -<small>); math.gcd(<int>, <int>)
        math.isqrt(abs(<int>)); gcd(<int>, <int>); hash(<int>); int(str(<int>)); checked(<int>)
        weighted(<int>, <int>, scale=<small>); weighted(<int>, *<ints>); ($int := <int>); $ints[<index>]
        $ints[<int> % (len($ints) or 1)]; $ints.pop(); pushed($ints, <int>); sum(<ints>)
        <extreme>(<ints>, default=<int>); <ints>.count(<int>); $ints.index($ints[-1])
        bisect_left(<ints>, <int>); $grid[<index>][<index>]; $table.get(<int>, <int>); $table.pop(<int>, -1)
        $table.setdefault(<int>, <int>); sum(<iterator>); next($iterator, <int>); <function>(<int>); <pair>[0]
        ord((<str> + 'z')[0]); <str>.find(<str>); <str>.count(<str>); <body>.count; $body.bump()
        <body>.bump(<int>); <link>.value; Span(<int>, <int>).width; Colour.BLUE + <int>
        reduce(lambda i, j: <int i j>, <ints>, <int>); int.from_bytes(<bytes>, 'little'); $counts[<small>]
        $queue.popleft(); sum(<tuple>); apply(<function>, <int>); same(<int>); len(repr(<grid>))
        same(<body>).count; next(same($iterator), 0); len(<mapping>.values()); $mapping.get(<small>, 1)
        <sequence>[<index>]; range(<edge> // 8)[<index>] * <edge>; lenient($iterator)
    """),
    "small": forms("""
        <int> % 5; <int> & 3; len(<ints>) % 7; min(len(<str>), 6); len($table) & 7; len(<set>) % 6
        int(<bool>)
    """),
    "index": forms("<small> - 2; -<small>; <small>; <int> % 2; <bool>"),
    "float": forms("""
        float(<int>); <float> <ring> <float>; <float> <ring> <number>; <int> <ring> <float>; -<float>
        <float> / (<number> or 2); <int> / (<int> or 3); <float> / <float>; <float> // (<number> or 2)
        <float> % (<number> or 2); <float> ** 2; abs(<float>) ** 0.5; <float> ** <index>; abs(<float>)
        math.sqrt(abs(<number>)); math.sin(<float>); math.exp(<float> % 9); math.log(abs(<number>) + 1)
        math.atan2(<number>, <float>); math.hypot(<float>, <number>); math.fmod(<float>, 3)
        round(<float>, <index>); <extreme>(<float>, <float>); <float> if <bool> else <float>
        sum(<floats>, 0.0); math.fsum(<floats>); $floats[<index>]; <pair>[1]; <body>.mass; <body>.weight
        $words.get(<str>, <float>); <complex>.real; abs(<complex>); float(repr(<float>))
        <float> * <float> + <float>
    """),
    "number": forms("""
        <int>; <float>; <int> if <bool> else <float>; <number> <ring> <number>; <number> // (<number> or 1)
        -<number>; <number> % (<number> or 1); <extreme>(<number>, <number>); abs(<number>); sum(<floats>)
        <bool>; <number> or <number>; <small> ** <index>; round(<number>, 1); <number> ** 2
        math.prod(<floats>)
    """),
    "complex": forms("""
        complex(<number>, <float>); <complex> <ring> <complex>; <complex> * <number>
        <complex> / (<complex> or 1j); <complex>.conjugate(); <complex> ** 2; <number> - <complex>
    """),
    "bool": forms("""
        <int> <order> <int>; <int> <order> <int>; <number> <order> <number>; <int> <order> <float>; not <bool>
        <small> <order> <int> <order> <int>; <bool> and <bool>; <bool> or <bool>; <bool> <bitwise> <bool>
        <int> % 2 == 0; <str> <order> <str>; <ints> <order> <ints>; <tuple> <order> <tuple>
        <set> <order> <set>; <int> in <ints>; <int> not in <set>; <int> in $table; <str> in <str>
        <int> in <range>; bool(<any>); <any> is None; <any> == <any>; isinstance(<any>, int)
        type(<number>) is float; $ints is $ints; $body is $body; <body> < <body>; bool(<body>)
        any(<bool i> for i in <ints>); <str>.isdigit(); all(<bool i> for i in <iterator>)
        <str>.startswith(<str>); math.isnan(<float>); <table> == <table>
        Key(<small>, <int>) <order> Key(<small>); <pair> <order> <pair>; not <ints>; hasattr(<body>, 'log')
        <int> in <collection>; <sequence> == <sequence>; <mapping> == <mapping>
    """),
    "str": forms("""
        str(<number>); <str> + <str>; <str> * (<small> % 3); <str>[<slice>]; (<str> + 'xy')[<index>]
        <str>.upper(); <str>.strip(); <str>.replace(<str>, <str>, 2); <str>.join(<strs>)
        <str>.center(<small> * 4, '*'); hex(<int>); <str>.partition(<str> or ',')[<index>]
        chr(<int> % 900 + 32); '%5d|%s' % (<int>, <any>); repr(<any>); format(<float>, '.3f')
        format(<number>, '10.4g'); format(<int>, '+,d'); f"{$int:>6}{$str!r}{$float}"
        <str> if <bool> else <str>; <extreme>(<str>, <str>); <str>.title(); <str>.zfill(<small> * 4)
        str(<ints>)
    """),
    "bytes": forms("<str>.encode(); bytes([i & 255 for i in <ints>]); <bytes> + <bytes>; <bytes>[<slice>]"),
    "any": forms("""
        <number>; <str>; <any> if <bool> else <any>; <any> or <any>; $table.get(<small>); <tuple>; <pair>
    """),
    "range": forms("""
        range(<small>); range(<small>); range(<index>, <small>); range(<small>, -1, -1); range(len($ints))
        range(<index>, <small>, <step>); range($int, $int + 3)[:4]; <range>[<slice>]
    """),
    "ints": forms("""
        [<int>, <int>, <int>]; [<int>, <small>, 2, <int>]; [<int>] * (<small> + 2); list(<range>)
        <ints> + <ints>; <ints>[<slice>]; [<int i> for i in <range>]; [<int i> for i in <ints> if <bool i>]
        sorted(<ints>); sorted(<ints>, key=lambda i: <int i>, reverse=<bool>); list(<iterator>); <ints>.copy()
        $grid[<index>]; list(<table>); list(<table>.values()); list(<set>); [*<ints>, <int>]
        <ints> if <bool> else <ints>; [<int i j> for i in <range> for j in <tuple>]; list(<link>)
        list($queue); nsmallest(2, <ints>); list(<bytes>); sorted(<collection>)
    """),
    "floats": forms("""
        [<float>, <float>, <float>]; [<float i> for i in <range>]; [0] * 3; [<number>, <number>]
        sorted(<floats>); [<float f> for f in <floats>]; <floats>[<slice>]; <floats> + <floats>
    """),
    "strs": forms("""
        [<str>, <str>]; <str>.split(); <str>.split(','); list(<str>)[:5]; [<str i> for i in <range>]
    """),
    "grid": forms("""
        [<ints>, <ints>]; [<ints>] * 2; [$ints, $ints]; [<ints i> for i in range(3)]; <grid>[::-1]
    """),
    "tuple": forms("""
        (<int>, <int>); (<int>,); (<small>, <int>, <int>); tuple(<ints>); <tuple> + <tuple>; <tuple>[<slice>]
        divmod(<int>, <modulus>); Span(<int>, <small>); <tuple> if <bool> else ()
    """),
    "pair": forms("(<int>, <float>); <extreme>(<pair>, <pair>); (<pair>[0] + 1, <pair>[1])"),
    "record": forms("""
        (<int>, (<ints>, <str>), <number>); (<int>, ([], s), <int>); $records[<index>]
        <record> if <bool> else <record>
    """),
    "records": forms("[<record>, <record>]; [<record i> for i in range(2)]"),
    "table": forms("""
        {<small>: <int>, <int>: <int>}; {<int i>: <int i> for i in <range>}; dict(zip(<ints>, <iterator>))
        <table>.copy(); {**<table>, 1: <int>}; <table> | <table>; dict.fromkeys(<ints>, 0)
        dict(enumerate(<ints>))
    """),
    "mapping": forms("""
        <table>; <counts>; OrderedDict(<table>); <mapping> if <bool> else <mapping>; <mapping>.copy()
    """),
    "sequence": forms("""
        <ints>; <tuple>; <queue>; <range>; <bytes>; <sequence> if <bool> else <sequence>
    """),
    "collection": forms("""
        <sequence>; <set>; frozenset(<ints>); <mapping>; <mapping>.keys(); <mapping>.values(); Upto(<small>)
        <collection> if <bool> else <collection>; <collection> if <bool> else <collection>
    """),
    "counts": forms("defaultdict(int); Counter(<ints>); defaultdict(lambda: n)"),
    "words": forms("{<str>: <float>, 'a': 1.5}; {c: <float c> for c in <strs>}"),
    "set": forms("""
        {<int>, <small>}; set(<ints>); {<int i> for i in <range>}; <set> <bitwise> <set>; <set> - <set>
        <set>.union(<ints>); set(<table>); <set>.copy()
    """),
    "queue": forms("deque([<int>, <int>, 3]); deque(<ints>, 3); deque(<range>)"),
    "body": forms("""
        Body(<int>, <float>); Star(<int>, <float>); <body> + <body>; $body.partner or $body
        <extreme>(<body>, <body>); <body> if <bool> else <body>
    """),
    "link": forms("Link(<int>); Link(<int>, <link>); Link(<int>, $link); $link.rest or $link"),
    "function": forms("""
        lambda i: <int i>; lambda i, j=<int>: <int i j>; counter(<int>); $body.bump; abs
        partial(weighted, <int>)
    """),
    "iterator": forms("""
        iter(<ints>); (<int i> for i in <ints>); (i for i in <iterator> if <bool i>); reversed(<ints>)
        iter(<range>); running(<ints>); twice(<ints>); popping($ints); Countdown(<small>)
        map(<function>, <ints>); iter(<link>); filter(<function>, <iterator>); chain(<iterator>, <tuple>)
        islice(<iterator>, <small>); accumulate(<ints>); iter(<table>); iter($queue); iter(<set>)
        (i * j for i, j in zip(<iterator>, <ints>)); reversed(<range>)
        (i - j for i, j in pairwise(<iterator>)); (i + j for i, j in enumerate(<iterator>, <small>))
        takewhile(<function>, <iterator>); (i ^ j for i, j in combinations(<tuple>[:4], 2))
        islice(cycle(<ints>), 5); iter(<collection>); map(checked, <collection>); chain(<collection>, <ints>)
        accumulate(<collection>); starmap(gcd, zip(<collection>, <iterator>)); reversed(<sequence>)
    """),
}

SLICES = forms("<index>:; :<index>; <index>:<small>; ::<step>; <index>:<index>:<step>; :; <int>:<int>")

SIMPLE_STATEMENTS = forms("""
    $int = <int>; $int = <int>; $int += <int>; $int -= <int>; $int ^= <int>
    $int = ($int * 31 + <int>) & <mask>; $int, $int = <int>, <int>; $int //= <modulus>; $int, $float = <pair>
    $int, *$ints = <ints>; $bool = <bool>; $float = <float>; $float += <number>; $float *= <float>
    $number = <number>; $number += <number>; $any = <any>; $complex = <complex>; $str = <str>[:40]
    $str += <str>[:9]; $bytes = <bytes>[:20]; $tuple = <tuple>[:6]; $ints = <ints>[:9]; $ints = $ints
    $ints[<index>] = <int>; $ints[<index>] += <int>; $ints.append(<int>)
    $ints[<index>], $ints[<index>] = $ints[<index>], <int>; $ints.insert(<index>, <int>)
    $ints.extend(<ints>[:3]); $ints += <tuple>[:2]; $ints[<slice>] = <ints>[:3]; del $ints[<index>]
    del $ints[<slice>]; $ints.reverse(); $ints.sort(); $ints.sort(key=<function>); heappush($ints, <int>)
    heapify($ints); insort($ints, <int>); $floats.append(<number>); $floats[<index>] *= <float>
    $floats = <floats>[:6]; $strs.append(<str>[:20]); $grid[<index>] = $ints; $grid[<index>][<index>] += <int>
    $grid[<index>].append(<int>); $grid.append(<ints>); $table[<int>] = <int>
    $table[<small>] = $table.get(<small>, 0) + 1; $table.pop(<small>, None); $table = <table>
    $table.update(<table>); $table.popitem(); $counts[<small>] += <int>; $words[<str>[:20]] = <float>
    $set.add(<int>); $set.discard(<int>); $set <bitwise>= <set>; $set -= <set>; $set.update(<ints>)
    $int = $set.pop(); $queue.append(<int>); $queue.appendleft(<int>); $queue.rotate(<index>)
    $queue[<index>] = <int>; $pair = <pair>; $body.count = <int>; $body.mass += <number>
    $body.partner = <body>; $body = <body>; $body.bump(<int>); $body.tag = <any>; $link = <link>
    $link.value -= <int>; $iterator = <iterator>; $function = <function>; $int = $ints[<index>] = <int>
    assert <bool> or n, <small>; meddle($ints, <int>); meddle($table, <int>); meddle($set, <int>)
    meddle($body, <int>); meddle($grid[0], <int>); $ints = same(<ints>); $any = same(<any>)
    $grid = deepcopy($grid); $function = same(<function>); $tuple = (<int>, <int>) if <bool> else $tuple
    $mapping = <mapping>; $mapping[<small>] = <int>; $mapping.update(<mapping>); $sequence = <sequence>
    $record = <record>; $records.append(<record>); $int, ($ints, $str), $number = <record>
""")

COMPOUND_STATEMENTS = blocks("""
if <bool>:
    <block>

if <bool>:
    <block>
else:
    <block>

if <any>:
    <block>
elif <bool>:
    <jump>

if <bool>:
    <jump>

for i in <range>:
    <loop i>

for i in range(<small> + 2):
    <loop i>

for i in range(<small>):
    for j in range(i, 4):
        <loop i j>

for i in <ints>[:6]:
    <loop i>
else:
    <block>

for j, i in enumerate($ints):
    if j > 8:
        break
    <loop i j>

for i, j in zip(<iterator>, range(6)):
    <loop i j>

for i, j in $table.items():
    <loop i j>

for i, j in <mapping>.items():
    <loop i j>

for i in <collection>:
    <loop i>

for i in $set:
    <loop i>

for c in <str>[:5]:
    <loop c>

for f in <floats>[:4]:
    <loop f>

for o in sorted([<body>, $body]):
    <loop o>

laps# = <small>
while laps# < 6 and (<bool> or laps# < 3):
    laps# += 1
    <loop>

out# = [0] * 40
for i in range(40):
    out#[i] = <int i>
$ints = out#[::7]

for i in range(40):
    $float += <float i>
    $int += <int i> % <modulus>

try:
    <block>
except <error>:
    <block>

try:
    <block>
    checked(<int>)
except <error> as error:
    $str = type(error).__name__
else:
    <block>

try:
    <block>
finally:
    <block>

with Noting($ints) as $int:
    <block>

match <any>:
    case None | '':
        <block>
    case int(i) if i > 1:
        <block i>
    case float(f):
        <block f>
    case (i, j, *_):
        <block i j>

def inner#(i):
    nonlocal $int
    return <int i>
$function = inner#

def items#(j):
    for i in range(j):
        if <bool i>:
            yield <int i j>
    yield j
$iterator = items#(<small>)
""")

# What functions with arrays add. Vectors have six elements, and matrices two rows of three.
ARRAY_EXPRESSIONS = {
    "vector": forms("""
        np.arange(6) * <float>; np.full(6, <float>); np.array([x, y, <float>, 1.0, -2.0, <float>])
        <vector>[::-1]; <vector> <ring> <vector>; <vector> <ring> <scalar>; <vector> / <vector>
        np.sqrt(np.abs(<vector>)); -<vector>; np.where(<flags>, <vector>, <float>)
        np.maximum(<vector>, <vector>); np.cumsum(<vector>); <vector>.copy(); <matrix>.ravel()
        <integers> * <float>; <vector>[<integers> % 6]; np.sin(<vector>); <vector> ** 2
        np.concatenate((<vector>[4:], <vector>[:4])); np.clip(<vector>, -1, <small>); <integers> / 4
    """),
    "integers": forms("""
        np.arange(6) * <small>; np.arange(6).astype(<dtype>); <integers> <ring> <integers>
        <integers> + <small>; <integers> // (<small> + 1); <integers> % 4; <integers> <bitwise> <small>
        <integers> << <small>; <integers>[::-1]; <flags> * <small>; <integers>.astype(<dtype>)
        np.full(6, <int> % 100)
    """),
    "flags": forms("<vector> <order> <float>; <integers> <order> <int>; <flags> <bitwise> <flags>; ~<flags>"),
    "matrix": forms("""
        <vector>.reshape(2, 3); <vector>.reshape(3, 2).T; <matrix> <ring> <matrix>; <matrix> * <vector>[:3]
        np.zeros((2, 3)); np.outer(<vector>[:2], <vector>[3:]); <matrix>[::-1, ::-1]
        <matrix> - <vector>[:2, None]
    """),
    "scalar": forms("""
        $vector[<index>]; <vector>.sum(); <vector>.max(); <vector> @ <vector>; $matrix[<index>, <index>]
        <float>; $integers[<index>]; <integers>.sum(); <scalar> <ring> <scalar>; <scalar> * <small>
        np.float32(<float>); <matrix>.sum(axis=0)[<index>]; <vector>[<flags>].sum(); <vector>.mean()
        abs(<scalar>); <vector>.argmin()
    """),
    "float": forms("float(<scalar>); float($vector[<small> % 6])"),
    "int": forms("int($integers[<index>]); int(np.count_nonzero(<flags>))"),
    "bool": forms("bool(<flags>.any()); bool(<scalar> <order> <scalar>)"),
}

ARRAY_STATEMENTS = forms("""
    $vector = <vector>; $vector[<index>] = <scalar>; $vector[<index>] += <scalar>; $vector <ring>= <vector>
    $vector[1:] = <vector>[:-1]; $vector[:-1] += $vector[1:]; $vector[<flags>] = <float>
    $vector[<slice>] = <float>; $matrix = <matrix>; $matrix[<index>] = <vector>[::2]
    $matrix[:, <index>] *= <scalar>; $scalar = <scalar>; $scalar += <scalar>; $integers = <integers>
    $integers[<index>] += <small>; $integers[<index>] = <int>; $flags = <flags>
    np.add(<vector>, <vector>, out=$vector); $vector, $vector = $vector, <vector>
""")

ARRAY_LOOPS = blocks("""
for i in range(1, 6):
    $vector[i] = $vector[i - 1] <ring> <float i>

for i in range(<small> + 2):
    $vector[i] += $vector[5 - i] * $integers[i]

for i in range(6):
    $integers[i] = $integers[i - <small>] <ring> i
    $scalar += $vector[i]

for i in range(2):
    for j in range(3):
        $matrix[i, j] = $vector[i * 3 + j] <ring> <scalar i j>

for f in $vector:
    <loop f>
""")

# What functions with heavy laps add. Each of these expressions loops, and changes nothing.
HEAVY = forms("""
    churn(<int i>); churn(<int i> + i); churn(i) + <int i>; weigh($ints, <int i>); weigh(<ints i>, i)
    weigh($table, i); weigh($grid[<index>], i); weigh(<link>, i); churn($body.count + i)
    sum(<int i j> for j in range(9)); len(spell(<int i>)); apply_often(<function>, i)
    checked(churn(i) if i > 20 else 0); grow(i, $body).count
""")

HEAVY_LOOPS = blocks("""
for i in range(30):
    $int += <heavy i>
    <loop i>

for i in range(30):
    <loop i>
    $int ^= <heavy i>

for i in range(30):
    j = <heavy i>
    if <bool i j>:
        <loop i j>
    $float += j / 7

for i in list(range(25)) + $ints[:5]:
    $ints.append(<heavy i>)
    if i > 20:
        <loop i>

for i in range(30):
    $table[i % 7] = <heavy i>
    if i == 17:
        <loop i>

for i in range(30):
    c = spell(<int i>)
    $strs.append(c)
    $str = (c + <str c>)[:30]

for i in range(30):
    o = grow(<int i>, $body)
    $records.append((o.count, (digits(i), spell(i)), o.mass))
    if i % 9 == 8:
        <loop i o>

for i in range(30):
    part# = []
    for j in range(i % 9):
        part#.append(<int i j>)
    $grid.append(part#)
    <loop i>

for i in range(30):
    total# = <number>
    for j in range(12):
        total# += <number i j>
    $number += total#

$ints = [<heavy i> for i in range(30) if <bool i>]

$int = max(range(30), key=lambda i: <heavy i>) + sum(<heavy i> for i in range(30))
""")

# What a function's global starts as, so that objects are copied in and written back.
KEPT = {
    "int": "5",
    "number": "0",
    "any": "None",
    "ints": "[3, 1, 2, 1]",
    "floats": "[0.5, -1.0, 2.0]",
    "grid": "[[1, 2]] * 2 + [[3, 4, 5]]",
    "table": "{1: 2, 0: 5, 9: 1}",
    "set": "{1, 8, 3, 16}",
    "queue": "deque([4, 5, 6])",
    "body": "Star(2, 1.5)",
    "link": "Link(1, Link(2))",
}
