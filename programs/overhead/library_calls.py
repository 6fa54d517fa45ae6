"""A loop that spends its time inside the standard library."""

import hashlib
import json
import re
import sys
import zlib
from datetime import date, timedelta

scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
number = re.compile(r"\d+")
digest = hashlib.sha256()
found = 0
for i in range(12_000 * scale):
    day = date(2000, 1, 1) + timedelta(days=i % 9000)
    text = json.dumps({"id": i, "day": day.isoformat(), "tags": ["a", "b", str(i)]}, sort_keys=True)
    found += len(number.findall(text)) + len(json.loads(text))
    digest.update(zlib.decompress(zlib.compress(text.encode())))
print(found, digest.hexdigest())
