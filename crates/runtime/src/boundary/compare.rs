//! Whether a native value still is the object that CPython has. Such a slot is left alone in both directions.

use frazil_abi::{Form, NumpyType, ReprId, Slot, StructKind, Unit};

use super::Session;
use crate::cpython::{BODY, Object, py};
use crate::memory::Address;
use crate::numpy;
use crate::values::{Big, Text};
use crate::view::classes::nature_of;
use crate::view::structs;

impl Session {
    pub(super) fn is_same(&self, repr: ReprId, at: Address, value: Option<Object>) -> bool {
        let form = self.tables.active_form(repr, at);
        let Some(object) = value else { return matches!(form, Form::Unit(Unit::Absent)) };
        let is_int = |value: i64| object.is_int() && object.int_value() == Some(value);
        match form {
            Form::Never | Form::Tagged { .. } | Form::Unit(Unit::Absent) => false,
            Form::Unit(Unit::None) => object.is_none(),
            Form::Unit(Unit::Exhausted) => object == Object::of(&frazil_sources::exhausted(py())),
            Form::Unit(Unit::Symbol(symbol)) => self.bindings.is_bound_to(*symbol, object),
            Form::Bool => object.is_bool() && object.int_value() == Some(at.get::<u8>().into()),
            Form::Int => is_int(at.get()),
            Form::IntAsFloat => is_int(at.get::<f64>() as i64),
            Form::Wide => object.is_int() && object.wide_value() == Some(at.get()),
            Form::Big => at.get::<Big>().is(object),
            Form::Float => object.is_float() && object.float_value().to_bits() == at.get::<u64>(),
            Form::Str => at.get::<Text>().is(object),
            Form::Numpy(ty @ NumpyType::Array(_)) => {
                at.get::<Option<Object>>() == value && numpy::suits(*ty, object)
            }
            Form::Numpy(ty @ NumpyType::Scalar(dtype)) => {
                let byte = |at: Address, index| at.plus(index).get::<u8>();
                numpy::suits(*ty, object)
                    && (0..dtype.size() as usize)
                        .all(|index| byte(at, index) == byte(numpy::scalar_address(object), index))
            }
            Form::Bytes | Form::Buffer(_) | Form::Inert(_) | Form::Object => {
                at.get::<Option<Object>>() == value
            }
            Form::Pointer { .. } => match at.get::<Address>() {
                Address::NULL => object.is_none(),
                native => self.links.native_of(object, native.layout()) == Some(native),
            },
            Form::Struct(StructKind::Tuple, fields) => {
                object.is_tuple()
                    && object.length() == fields.len()
                    && self.are_same(
                        fields,
                        at,
                        (0..fields.len()).map(|index| object.item_address(index).get()),
                    )
            }
            Form::Struct(StructKind::FixedCell, fields) => {
                object.is_cell() && self.are_same(fields, at, [object.cell_contents()])
            }
            Form::Struct(StructKind::Bound, fields) if object.is_method() => {
                self.are_same(fields, at, [object.member(BODY), object.member(BODY + 8)])
            }
            Form::Struct(kind, fields) => structs::parts(object, nature_of(object.class()).nature)
                .is_some_and(|(found, parts)| {
                    found == *kind
                        && self.are_same(fields, at, parts.iter().map(|part| Some(Object::of(part))))
                }),
        }
    }

    fn are_same(
        &self,
        fields: &[Slot],
        at: Address,
        parts: impl IntoIterator<Item = Option<Object>>,
    ) -> bool {
        fields.iter().zip(parts).all(|(&field, part)| self.is_same(field.repr, at.slot(field), part))
    }
}
