//! Calls of the functions that `frazil.describe` has described.

use frazil_abi::{Description, Reach, StructKind};
use frazil_ir::{Atom, INT, Type};

use super::binding::Arguments;
use super::{Builder, Step, Stop};

impl Builder<'_, '_> {
    pub(super) fn call_described(&mut self, description: Description, args: &Arguments) -> Step {
        let result = self.spelled_type(description.returns).ok_or(Stop::Unsupported)?;
        let is_cheap = description.is_pure && self.are_plain_data(&args.values());
        self.call_out(if is_cheap { Reach::Operands } else { Reach::Anything }, result)
    }

    fn spelled_type(&mut self, spelling: &str) -> Option<Type> {
        let mut union = Type::never();
        for member in outside_brackets(spelling, '|') {
            let inside = |prefix: &str| member.strip_prefix(prefix)?.strip_suffix(']');
            let ty = match member {
                _ if let Some(item) = inside("list[") => {
                    self.spelled_type(item).map(|item| self.list_of(&item))?
                }
                _ if let Some(fields) = inside("tuple[") => {
                    let fields = outside_brackets(fields, ',').map(|field| self.spelled_type(field));
                    Atom::structure(StructKind::Tuple, fields.collect::<Option<Vec<_>>>()?).into()
                }
                "None" => Atom::None.into(),
                "bool" => Atom::Bool.into(),
                "int" => INT.into(),
                "float" => Atom::Float.into(),
                "complex" => Atom::complex().into(),
                "str" => Atom::Str.into(),
                "bytes" => Atom::Bytes.into(),
                "object" => Atom::Object.into(),
                _ => return None,
            };
            self.cx.lattice.grow(&mut union, &ty);
        }
        Some(union)
    }
}

fn outside_brackets(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        depth == 0 && character == separator
    })
}
