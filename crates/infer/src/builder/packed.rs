//! Between bytes and other values: `struct` with a known format, `to_bytes` and `from_bytes`, `encode` and
//! `decode`. The forms that are not here are direct calls.

use frazil_abi::{Buffer, Cause, Inert, Width};
use frazil_flow::CompareOp;
use frazil_ir::{Atom, INT, Value, primitives as p};

use super::binding::Arguments;
use super::{Builder, Step};
use crate::packing::{Field, Kind, Packing};

impl Builder<'_, '_> {
    fn is_bytes_like(&self, value: Value) -> bool {
        matches!(self.ty(value).single(), Some(Atom::Bytes | Atom::Buffer(Buffer::ByteArray)))
    }

    /// Gives nothing for a call that has no code of its own here.
    pub(super) fn bytes_function(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        if !args.keywords.iter().all(|(keyword, _)| matches!(&**keyword, "byteorder" | "encoding")) {
            return None;
        }
        let keyword = args.keywords.first().map(|(keyword, _)| &**keyword);
        Some(match (name.strip_prefix("builtins.").unwrap_or(name), &args.values()[..], keyword) {
            ("str.encode", &[text, ref codec @ ..], None | Some("encoding")) => {
                let only_ascii = self.is_ascii_codec(codec)?;
                Ok(self.prim_as(&p::BYTES_FROM_STR, &[text, only_ascii], Atom::Bytes.into()))
            }
            ("bytes.decode" | "bytearray.decode", &[data, ref codec @ ..], None | Some("encoding")) => {
                let only_ascii = self.is_ascii_codec(codec)?;
                Ok(self.prim(&p::BYTES_TO_STR, &[data, only_ascii]))
            }
            ("int.from_bytes", &[data, order], None | Some("byteorder")) if self.is_bytes_like(data) => {
                let is_big_endian = self.bool(self.is_big_endian(order)?);
                let big = self.prim(&p::BYTES_TO_INT, &[data, is_big_endian]);
                Ok(self.narrowed_integer(big))
            }
            ("int.to_bytes", &[int, size, order], None | Some("byteorder")) if args.keywords.len() < 2 => {
                let size = self.known_int(size).filter(|size| (1..=8).contains(size))?;
                let fields = vec![Field { kind: Kind::Unsigned, offset: 0, size }];
                return self.pack_values(
                    &Packing { fields, size, is_big_endian: self.is_big_endian(order)? },
                    &[int],
                );
            }
            ("bytearray.extend", &[buffer, data], None) if self.ty(data).is(&Atom::Bytes) => {
                self.concatenate_bytes(buffer, data, true);
                Ok(self.none())
            }
            (name, &[format, ref rest @ ..], None) => {
                let function = name.strip_prefix("_struct.")?;
                let packing = Packing::parse(&match self.ty(format).single()? {
                    Atom::Inert(Inert::Struct(format)) if function.starts_with("Struct.") => format.clone(),
                    _ => self.known_str(format)?,
                })?;
                match (function.trim_start_matches("Struct."), rest) {
                    ("calcsize", []) => Ok(self.int(packing.size)),
                    ("pack", _) => return self.pack_values(&packing, rest),
                    ("unpack", &[data]) => return self.unpack_values(&packing, data, None),
                    ("unpack_from", &[data, ref offset @ ..]) if offset.len() < 2 => {
                        let offset = offset.first().copied().unwrap_or_else(|| self.int(0));
                        return self.unpack_values(&packing, data, Some(offset));
                    }
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// Whether the arguments name ASCII rather than UTF-8. Gives nothing if they name neither.
    fn is_ascii_codec(&mut self, args: &[Value]) -> Option<Value> {
        let codec = match *args {
            [] => "utf-8".into(),
            [codec] => self.known_str(codec)?.to_ascii_lowercase(),
            _ => return None,
        };
        matches!(&*codec, "utf-8" | "utf8" | "ascii").then(|| self.bool(codec == "ascii"))
    }

    fn is_big_endian(&self, order: Value) -> Option<bool> {
        let order = self.known_str(order)?;
        matches!(&*order, "big" | "little").then_some(&*order == "big")
    }

    /// Both are bytes or buffers.
    pub(super) fn concatenate_bytes(&mut self, left: Value, right: Value, in_place: bool) -> Value {
        let changes = in_place && self.atom(left) != Atom::Bytes;
        self.prim_as(
            if changes { &p::BUFFER_EXTEND } else { &p::BYTES_CONCAT },
            &[left, right],
            self.ty(left),
        )
    }

    fn pack_values(&mut self, packing: &Packing, values: &[Value]) -> Option<Step> {
        let suits = |(field, value): (&Field, &Value)| match field.kind {
            Kind::Signed | Kind::Unsigned => self.ty(*value).single().is_some_and(Atom::is_integer),
            Kind::Float => self.ty(*value).all(Atom::is_number),
            Kind::Bool => self.ty(*value).is(&Atom::Bool),
            Kind::Bytes => false,
        };
        (values.len() == packing.fields.len() && packing.fields.iter().zip(values).all(suits)).then(|| {
            let (size, order) = (self.int(packing.size), self.bool(packing.is_big_endian));
            let data = self.prim_as(&p::BYTES_OF_ZEROS, &[size], Atom::Bytes.into());
            for (field, value) in packing.fields.iter().zip(values) {
                let place = [data, self.int(field.offset), self.int(field.size), order];
                if field.kind == Kind::Float {
                    let value = self.as_float(*value)?;
                    self.fill(&p::PACK_FLOAT, &[&place[..], &[value]].concat());
                } else {
                    let value = [
                        self.bool(field.kind == Kind::Signed),
                        self.resize(*value, Width::Bits128, Cause::Raises),
                    ];
                    self.fill(&p::PACK_INT, &[&place[..], &value].concat());
                }
            }
            Ok(data)
        })
    }

    /// With no offset the fields must fill the data.
    fn unpack_values(&mut self, packing: &Packing, data: Value, offset: Option<Value>) -> Option<Step> {
        // A slice of a `bytearray` would be one too.
        let has_bytes = packing.fields.iter().any(|field| field.kind == Kind::Bytes);
        let suits = self.is_bytes_like(data) && (!has_bytes || self.atom(data) == Atom::Bytes);
        (suits && offset.is_none_or(|offset| self.ty(offset).is(&INT))).then(|| {
            let (length, start) = (self.builtin_length(data)?, offset.unwrap_or_else(|| self.int(0)));
            let last_start = self.plus(length, -packing.size);
            let fits = self.compare_numbers(
                if offset.is_some() { CompareOp::Le } else { CompareOp::Eq },
                start,
                last_start,
            );
            let is_natural = self.prim(&p::IS_NATURAL, &[start]);
            let is_within = self.prim(&p::BOTH, &[fits, is_natural]);
            self.require(is_within)?;
            let order = self.bool(packing.is_big_endian);
            let values: Vec<Value> =
                packing.fields.iter().map(|field| self.unpack_field(field, data, start, order)).collect();
            Ok(self.tuple(&values))
        })
    }

    fn unpack_field(&mut self, field: &Field, data: Value, start: Value, order: Value) -> Value {
        let place @ [_, offset, size, _] =
            [data, self.plus(start, field.offset), self.int(field.size), order];
        match field.kind {
            Kind::Float => self.prim(&p::UNPACK_FLOAT, &place),
            Kind::Signed => self.prim(&p::UNPACK_SIGNED, &place),
            Kind::Unsigned => {
                let wide = self.prim(&p::UNPACK_UNSIGNED, &place);
                if field.size < 8 {
                    self.resize(wide, Width::Bits64, Cause::Raises)
                } else {
                    self.narrowed_integer(wide)
                }
            }
            Kind::Bool => {
                let byte = self.prim(&p::UNPACK_SIGNED, &place);
                self.number_truth(byte)
            }
            Kind::Bytes => {
                let step = self.int(1);
                self.prim_as(&p::BYTES_SLICE, &[data, offset, step, size], Atom::Bytes.into())
            }
        }
    }
}
