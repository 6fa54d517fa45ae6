//! Writes the steps of loops whose tasks other threads do, and the way into those tasks.

use frazil_abi::Claim;
use frazil_ir::{Atom, FunctionId, Inst, PlaceId, Step, Task, TaskId, Type};

use crate::emit;
use crate::functions::{FunctionWriter, list};
use crate::unit::Unit;

pub const HEADER: &str = include_str!("../include/tasks.h");

impl FunctionWriter<'_, '_> {
    pub fn write_task_step(&mut self, inst: &Inst, id: TaskId, step: Step) {
        let (task, index) = (&self.unit.program.tasks.list[id.index()], id.0);
        let dst = inst.dst.map(|dst| dst.to_string()).unwrap_or_default();
        let mut inputs = || {
            let ty = self.unit.inputs_of(task);
            format!("&({}){{{}}}", self.unit.c_type(&ty), list(&inst.args))
        };
        let statement = match step {
            Step::BeginLap => {
                let depth = if self.unit.calls.takes_depth(self.id) { "depth" } else { "0" };
                format!("{dst} = FZ_BEGIN_LAP({index}, {depth}, f{}({}));", task.scout.0, list(&inst.args))
            }
            Step::Collect => format!("FZ_COLLECT({dst}, {index}, ({}));", inputs()),
            Step::EndReplay => format!("fz_end_replay({index});"),
            Step::LeaveLoop => format!("if (fz_resting_laps[{index}] < 0) fz_leave_loop({index});"),
            Step::LookFurther => format!("{dst} = fz_look_further({index});"),
            Step::Foresee => format!("fz_foresee({index}, {});", inputs()),
        };
        self.line(&statement);
    }
}

fn claims(task: &Task, mut end: usize) -> Vec<Claim> {
    let claim = |&is_row: &bool| {
        end -= 1 + usize::from(is_row);
        if is_row { Claim::Row { array: end, index: end + 1 } } else { Claim::Object(end) }
    };
    task.claims.iter().rev().map(claim).collect()
}

impl Unit<'_> {
    fn inputs_of(&self, task: &Task) -> Type {
        let function = &self.program.functions[task.function.index()];
        let fields = function.params().iter().map(|param| function.ty(*param).clone());
        Atom::structure(frazil_abi::StructKind::Tuple, fields).into()
    }

    /// The statement with which a store tells a worker that the place has a new value.
    pub fn note_store(&self, place: PlaceId) -> String {
        let is_a_result = self.program.tasks.list.iter().any(|task| task.stores.contains(&place));
        if is_a_result { format!("fz_stored[{}] = true;", place.0) } else { String::new() }
    }

    /// `places` has the slot of each place.
    pub fn write_tasks(&mut self, places: &[frazil_abi::Slot]) -> Vec<frazil_abi::Task> {
        let tasks = &self.program.tasks.list;
        if tasks.is_empty() {
            return Vec::new();
        }
        emit!(self.prototypes, "FZ_TASK_STATE({}, {})", tasks.len(), places.len() + 1);
        emit!(
            self.functions,
            "FZ_EXPORT bool fz_run_task(uint32_t task, const void *inputs, void *results, int64_t depth) {{"
        );
        emit!(self.functions, "    fz_exiting = false;");
        let described = tasks.iter().enumerate().map(|(index, task)| {
            let (inputs, results) =
                (self.inputs_of(task), &self.program.functions[task.function.index()].result);
            let (call, result_type) = (self.call_of(task.function, &inputs), self.c_type(results));
            emit!(self.functions, "    if (task == {index}) *({result_type} *)results = {call};");
            frazil_abi::Task {
                code: task.code,
                point: task.point,
                inputs: self.repr(&inputs),
                results: self.repr(results),
                stores: task.stores.iter().map(|place| (places[place.index()], place.0)).collect(),
                claims: claims(task, inputs.fields().len()),
                has_logs: task.has_logs,
                lends_logs: task.lends_logs,
                reads_arrays: task.reads_arrays,
                counts_shared_objects: task.counts_shared_objects,
                twins: task.twins.iter().map(|heap| self.layout(*heap)).collect(),
            }
        });
        let described = described.collect();
        emit!(self.functions, "    return !fz_exiting;\n}}");
        described
    }

    fn call_of(&mut self, function: FunctionId, inputs: &Type) -> String {
        let name = self.c_type(inputs);
        let mut args: Vec<String> =
            (0..inputs.fields().len()).map(|field| format!("((const {name} *)inputs)->m{field}")).collect();
        args.extend(self.calls.takes_depth(function).then(|| "depth".to_string()));
        format!("f{}({})", function.0, args.join(", "))
    }
}
