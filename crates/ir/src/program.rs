//! Functions in SSA form with block parameters.
//!
//! Invariants: an operand has exactly the type that its use expects; a branch's targets have no other
//! predecessor and no parameters; an instruction that consumes an operand cannot fail.

use std::collections::BTreeMap;

use frazil_abi::{Cause, Code, CodeId, LoopEnd, Place, Raising, Reach, Site, Symbol, index_type};
use frazil_flow::{Const, Name, Point, Reg};

use crate::{HeapId, HeapType, Primitive, Type};

index_type!(Value);
index_type!(BlockId);
index_type!(FunctionId);
index_type!(PlaceId);
index_type!(StateId);

/// One region. Function 0 is its root.
#[derive(Debug)]
pub struct Program {
    pub functions: Vec<Function>,
    pub heap: Vec<HeapType>,
    pub key_methods: Vec<KeyMethods>,
    /// For each type of list that the runtime sorts by: the function that says whether one item is less than another.
    /// It changes nothing, as [`KeyMethods`] do not.
    pub orders: BTreeMap<HeapId, FunctionId>,
    pub places: Vec<(Place, Type)>,
    /// Those whose objects have finalizers. The code only reads their attributes.
    pub watched_places: Vec<Place>,
    pub symbols: Vec<Symbol>,
    pub codes: Vec<Code>,
    pub loop_index: Option<u32>,
    /// The registers that the root's parameters come from.
    pub inputs: Vec<Reg>,
    pub ints_as_floats: bool,
    pub compares_float_identity: bool,
    /// The user has allowed work on NumPy's floats to round differently, and to give no warnings.
    pub fastmath: bool,
    /// The code may run while other threads have the GIL, so it must take that back before it touches an object.
    pub releases_gil: bool,
    pub tasks: crate::Tasks,
    pub notes: Vec<crate::Note>,
}

/// What dicts and sets call for keys of one class. These functions change nothing, so an exit from one can be
/// forgotten, and the whole operation left to CPython.
#[derive(Clone, Copy, Debug)]
pub struct KeyMethods {
    pub class: HeapId,
    pub hash: FunctionId,
    /// `None` if its instances equal only themselves.
    pub equal: Option<FunctionId>,
}

impl Program {
    /// The functions that are called by something other than an instruction.
    pub fn roots(&self) -> Vec<FunctionId> {
        let methods =
            self.key_methods.iter().flat_map(|methods| methods.equal.into_iter().chain([methods.hash]));
        let tasks = self.tasks.list.iter().flat_map(|task| [task.function, task.scout]);
        std::iter::once(FunctionId(0))
            .chain(methods)
            .chain(self.orders.values().copied())
            .chain(tasks)
            .collect()
    }

    /// All of those but the region's own.
    pub fn callbacks(&mut self) -> impl Iterator<Item = &mut FunctionId> {
        let methods = self.key_methods.iter_mut();
        methods
            .flat_map(|methods| methods.equal.iter_mut().chain([&mut methods.hash]))
            .chain(self.orders.values_mut())
            .chain(self.tasks.list.iter_mut().flat_map(|task| [&mut task.function, &mut task.scout]))
    }

    pub fn dicts(&self) -> Vec<HeapId> {
        let ids = (0..self.heap.len()).map(HeapId::new);
        ids.filter(|id| matches!(self.heap(*id).kind, crate::HeapKind::Dict(_))).collect()
    }

    pub fn heap(&self, id: HeapId) -> &HeapType {
        &self.heap[id.index()]
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub code: CodeId,
    pub result: Type,
    /// The type of each value.
    pub values: Vec<Type>,
    /// Block 0 is the entry, and its parameters are the function's.
    pub blocks: Vec<Block>,
    pub states: Vec<State>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub end: End,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub dst: Option<Value>,
    pub op: Op,
    pub args: Vec<Value>,
    pub guard: Option<Guard>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Const(Const),
    /// The only value of the result's type.
    Unit,
    Primitive(&'static Primitive),
    /// A primitive with no effect, whose result is absent where it would have failed.
    Try(&'static Primitive),
    /// Converts to a type that holds the operand's. It fails if an integer does not fit a double.
    Widen,
    /// Converts to some of the operand's atoms. With a guard, it checks.
    Narrow,
    /// Whether the operand is one of these atoms of its type.
    Is(Type),
    Pack,
    Extract(usize),
    /// A record or an instance with no fields set.
    New,
    /// The operand may be any of several classes in which the field has one representation. With a
    /// guard, it checks that the field is set.
    LoadField(Name),
    StoreField(Name),
    /// Stores a field that is known not to be set.
    InitField(Name),
    /// Moves a record's field out, and leaves it absent.
    TakeField(Name),
    HasField(Name),
    LoadPlace(PlaceId),
    StorePlace(PlaceId),
    /// Its guard takes over when the callee exits.
    Call(FunctionId),
    CallOut {
        code: CodeId,
        point: Point,
        reach: Reach,
        raising: Raising,
    },
    /// Checks the recursion limit and interrupts before calling this function.
    CheckDepth(FunctionId),
    /// Checks for interrupts. `bounded` marks an innermost `for` loop that soon ends by itself.
    Poll {
        bounded: bool,
    },
    /// Keeps a CPython object alive for as long as a variable would. It exits if the object is about to
    /// die and that could run Python code.
    KeepAlive,
    Kernel(std::rc::Rc<crate::Kernel>),
    FastLoop(std::rc::Rc<crate::FastLoop>),
    Task(crate::TaskId, crate::Step),
    Retain,
    Release,
}

#[derive(Clone, Debug, Default)]
pub enum End {
    #[default]
    Unreachable,
    Jump(BlockId, Vec<Value>),
    Branch(Value, BlockId, BlockId),
    Return(Value),
    Exit(Guard),
    /// The root loop is over, with these values for these registers.
    Finish(LoopEnd, Vec<Reg>, Vec<Value>),
}

/// What to do when a check fails.
#[derive(Clone, Debug)]
pub struct Guard {
    pub state: StateId,
    pub code: CodeId,
    pub site: Site,
    pub cause: Cause,
    /// The values that are owned here and hold CPython objects.
    pub cleanup: Vec<Value>,
}

/// What CPython needs in order to carry on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// Objects that exist only if the exit is taken. Each may refer to those before it.
    pub deferred: Vec<DeferredObject>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Frame {
    Python {
        code: CodeId,
        point: Point,
        pending: bool,
        is_delegating: bool,
        registers: Vec<(Reg, Value)>,
        generator: Option<Value>,
    },
    Constructor(Value),
}

/// A value that the exit itself computes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeferredObject {
    pub value: Value,
    pub recipe: Recipe,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Recipe {
    /// A new object with these fields, set in this order.
    Record(Vec<(Name, Value)>),
    /// A struct of these fields.
    Pack(Vec<Value>),
    Widen(Value),
    /// A view of an array, from what `ARRAY_VIEW` takes.
    View(Vec<Value>),
    /// A new array, from the address and the shape of one that lies on the stack.
    Copy(Vec<Value>),
    /// A new list, from another and the start, step and count of some of its items.
    Slice(Vec<Value>),
}
