{
 "format": "frazil profile",
 "version": 1,
 "written by": "frazil 0.1.0",
 "program": "main.py",
 "modules": {
  "__main__": "fa267ace78274e2646ef17a908ade7822bdbed5fd666fa5768fc0e2ae626deea",
  "model": "7a0de42e6101c2de84f7dad035acfa6be66d3e1a93fc609f7f4fb85a9be18cf1"
 },
 "libraries": {},
 "regions": [
  {
   "module": "__main__",
   "line": 10,
   "function": "survey",
   "column": 4,
   "inputs": {
    "station": ["#instance model.Station"],
    "options": ["#dict 2"],
    "weigh": ["#function 3"],
    "<iterator>": ["#iterator 4"]
   },
   "globals": {
    "__main__:sys": ["module:sys"],
    "__main__:Grade": ["#class model.Grade"],
    "__main__:Reading": ["#class model.Reading"],
    "__main__:Station": ["#class model.Station"],
    "__main__:weigher": ["#function model.weigher"],
    "__main__:survey": ["#function __main__.survey"],
    "__main__:count": ["int"],
    "__main__:tag": ["str"],
    "__main__:floor": ["float"],
    "__main__:gain": ["float"],
    "__main__:readings": ["#list 10"],
    "model:enum": ["module:enum"],
    "model:dataclass": ["object"],
    "model:field": ["object"],
    "model:NamedTuple": ["object"],
    "model:Grade": ["#class model.Grade"],
    "model:Reading": ["#class model.Reading"],
    "model:Station": ["#class model.Station"],
    "model:weigher": ["#function model.weigher"]
   },
   "scalars": {},
   "options": []
  }
 ],
 "operations": {},
 "shapes": {
  "instance model.Station": {
   "kind": "instance",
   "named": true,
   "holds": {
    "class": ["#class model.Station"],
    ".name": ["str"],
    ".total": ["float"],
    ".rejected": ["int"],
    ".counts": ["#dict 11"]
   }
  },
  "dict 2": {
   "kind": "dict",
   "named": false,
   "holds": {
    "values": ["float"],
    "key gain": ["float"],
    "key floor": ["float"],
    "keys": ["str"]
   }
  },
  "function 3": {
   "kind": "function",
   "named": false,
   "module": "model",
   "qualname": "weigher.<locals>.<lambda>",
   "line": 26,
   "column": 11,
   "holds": {
    "cell gain": ["#cell 12"]
   }
  },
  "iterator 4": {
   "kind": "iterator",
   "named": false,
   "how": "iter",
   "count": 1,
   "holds": {
    "[0]": ["#list 10"]
   }
  },
  "class model.Grade": {
   "kind": "class",
   "named": true,
   "module": "model",
   "qualname": "Grade",
   "holds": {
    "metaclass": ["import:enum:EnumType"],
    "base 0": ["import:enum:Enum"],
    "member GOOD": ["int"],
    "member BAD": ["int"]
   }
  },
  "class model.Reading": {
   "kind": "class",
   "named": true,
   "module": "model",
   "qualname": "Reading",
   "slots": [],
   "match_args": ["tag", "value", "grade"],
   "named tuple": ["tag", "value", "grade"],
   "holds": {
    "metaclass": ["builtin:builtins.type"],
    "base 0": ["builtin:builtins.tuple"]
   }
  },
  "class model.Station": {
   "kind": "class",
   "named": true,
   "module": "model",
   "qualname": "Station",
   "match_args": ["name", "total", "rejected", "counts"],
   "dataclass": {
    "init": true,
    "repr": true,
    "eq": true,
    "order": false,
    "unsafe_hash": false,
    "frozen": false
   },
   "fields": {
    "name": {
     "kind": "field",
     "init": true,
     "repr": true,
     "compare": true,
     "kw_only": false
    },
    "total": {
     "kind": "field",
     "init": true,
     "repr": true,
     "compare": true,
     "kw_only": false
    },
    "rejected": {
     "kind": "field",
     "init": true,
     "repr": true,
     "compare": true,
     "kw_only": false
    },
    "counts": {
     "kind": "field",
     "init": true,
     "repr": true,
     "compare": true,
     "kw_only": false
    }
   },
   "holds": {
    "metaclass": ["builtin:builtins.type"],
    "base 0": ["builtin:builtins.object"],
    "default total": ["float"],
    "default rejected": ["int"],
    "factory counts": ["builtin:builtins.dict"],
    ".total": ["float"],
    ".rejected": ["int"],
    ".__hash__": ["None"]
   }
  },
  "function model.weigher": {
   "kind": "function",
   "named": true,
   "module": "model",
   "qualname": "weigher",
   "line": 25,
   "column": 0,
   "holds": {}
  },
  "function __main__.survey": {
   "kind": "function",
   "named": true,
   "module": "__main__",
   "qualname": "survey",
   "line": 8,
   "column": 0,
   "holds": {}
  },
  "list 10": {
   "kind": "list",
   "named": false,
   "holds": {
    "items": ["#tuple 13"]
   }
  },
  "dict 11": {
   "kind": "dict",
   "named": false,
   "holds": {
    "values": ["int"],
    "keys": ["str"]
   }
  },
  "cell 12": {
   "kind": "cell",
   "named": false,
   "holds": {
    "contents": ["float"]
   }
  },
  "tuple 13": {
   "kind": "tuple",
   "named": false,
   "derived": "model.Reading",
   "length": 3,
   "holds": {
    "class": ["#class model.Reading"],
    "[0]": ["str"],
    "[1]": ["float"],
    "[2]": ["#instance model.Grade"]
   }
  },
  "instance model.Grade": {
   "kind": "instance",
   "named": true,
   "holds": {
    "class": ["#class model.Grade"],
    "._value_": ["int"],
    "._name_": ["str"],
    ".__objclass__": ["#class model.Grade"],
    "._sort_order_": ["int"]
   }
  }
 }
}
