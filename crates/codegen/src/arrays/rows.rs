//! Writes a nest in the order [`frazil_ir::NestOrder::Rows`].

use frazil_ir::{FastLoop, Inst, Nest, Piece, Value};

use super::fast_loops::element_of;
use super::nests::{Access, Passage};
use crate::functions::FunctionWriter;

struct Rows<'p>(&'p Nest);

impl Passage for Rows<'_> {
    fn after_defining(&self, _: Value) -> String {
        String::new()
    }

    fn entering(&self, _: &[Value], _: &[Value]) -> Option<String> {
        None
    }

    fn has_hoisted(&self, inst: &Inst) -> bool {
        self.0.loops.iter().any(|inner| inst.dst.is_some_and(|dst| inner.steady_loads.contains(&dst)))
    }
}

impl<'p> FunctionWriter<'_, 'p> {
    /// Opens the loop over batches, and writes one. Gives the statements that undo it.
    pub(super) fn write_rows(
        &mut self,
        fast: &'p FastLoop,
        nest: &Nest,
        accesses: &[Access<'p>],
        may_fail: bool,
    ) -> String {
        self.write_row_checks(accesses);
        let [mut declare, mut limit, mut save, mut restore] = [const { String::new() }; 4];
        for (k, store) in accesses.iter().enumerate().filter(|(_, access)| access.is_store() && may_fail) {
            let row = store.inner_loop.map_or("0, 1".into(), |index| format!("stride{k}, laps{index}"));
            declare += &format!("fz_saved_rows old{k}; ");
            limit += &format!("width = fz_rows_that_fit(width, step{k}, high{k} - low{k}); ");
            save += &format!("fz_save_rows(&old{k}, batch, at{k}, step{k}, low{k}, high{k}); ");
            restore += &format!(
                "fz_restore_rows(&old{k}, batch, at{k}, step{k}, {row}, sizeof {}); ",
                element_of(store.inst)
            );
        }
        self.line(&format!("{declare}int64_t width = FZ_MOST_WORK / work; {limit}if (width < 2) return;"));
        let params = &self.function.block(fast.blocks[0].0).params;
        let load: String = params.iter().map(|param| format!("{param} = state->{param}; ")).collect();
        self.line(&format!(
            "{load}while (laps > 0) {{ int64_t batch = laps < width ? laps : width; int failed = 0; {save}"
        ));
        self.line("for (int64_t lap = 0; lap < batch; lap++) {");
        for (number, piece) in nest.pieces.iter().enumerate() {
            match piece {
                Piece::Start(index) => {
                    let Piece::Blocks(range) = &nest.pieces[number + 1] else {
                        unreachable!("a header follows")
                    };
                    let addresses = self.affine_in(&fast.blocks[range.clone()]);
                    self.line(&addresses);
                    let loads = accesses
                        .iter()
                        .filter(|it| it.inner_loop == Some(*index) && Rows(nest).has_hoisted(it.inst));
                    loads.for_each(|load| self.write_instruction(load.inst));
                    self.line("{ int64_t lap = 0; FZ_INDEPENDENT_BUT_FOR_SUMS do {");
                }
                Piece::End(index) => self.line(&format!("}} while (++lap < laps{index}); }}")),
                Piece::Blocks(range) => self.write_piece(fast, nest, range.clone(), &Rows(nest)),
            }
        }
        self.line("}");
        restore
    }

    /// No lap of an inner loop may touch what another lap of the same run of it stores to.
    fn write_row_checks(&mut self, accesses: &[Access]) {
        let describe = |k: usize| {
            format!(
                "&(fz_row_access){{at{k}, step{k}, low{k}, high{k}, stride{k}, sizeof {}}}",
                element_of(accesses[k].inst)
            )
        };
        for (k, store) in accesses.iter().enumerate().filter(|(_, access)| access.is_store()) {
            let Some(index) = store.inner_loop else { continue };
            for (other, _) in accesses.iter().enumerate().filter(|(_, other)| other.piece == store.piece) {
                let (store, other) = (describe(k), describe(other));
                self.line(&format!(
                    "if (!fz_are_rows_independent(laps, laps{index}, {store}, {other})) return;"
                ));
            }
        }
    }
}
