//! Lowers subscripts of tuples, lists, strings, dicts and arrays.

use std::rc::Rc;

use super::calls::primitive;
use super::conversions::{cast, unwrap};
use super::*;
use crate::types::{ArrayType, DType};

/// One subscript of an array.
enum Axis {
    /// An integer, a slice, or an array of integers or booleans.
    Key(Expr),
    New,
    Ellipsis,
}

pub fn whole_slice() -> Expr {
    Expr::new(Node::Slice, vec![Expr::nothing(); 3], Type::None)
}

/// In Fortran a dict is its list of keys, its list of values and its hash table. A set has no values.
pub fn table_part(table: &Expr, index: usize) -> Expr {
    let element = table.ty.parts().get(index).cloned().unwrap_or(Type::INT);
    Expr::new(Node::Part(index), vec![table.clone()], Type::list(element))
}

impl<'a> Checker<'a> {
    pub(super) fn subscript(&mut self, node: &'a ast::ExprSubscript) -> Checked {
        let mut container = unwrap(self.expr(&node.value)?);
        if container.ty.is_array() {
            let axes = self.axes(&node.slice)?;
            return self.index_array(container, axes);
        }
        let key = self.after(std::slice::from_mut(&mut container), |checker| checker.key(&node.slice))?;
        self.item(container, key)
    }

    fn key(&mut self, node: &'a ast::Expr) -> Checked {
        let ast::Expr::Slice(slice) = node else { return self.expr(node) };
        let bounds = [&slice.lower, &slice.upper, &slice.step].map(|bound| {
            match bound.as_deref().map(|it| self.expr(it)) {
                Some(Ok(bound)) if bound.ty != Type::None => self.integer(bound),
                other => other.unwrap_or(Ok(Expr::nothing())),
            }
        });
        Ok(Expr::new(Node::Slice, bounds.into_iter().collect::<Checked<_>>()?, Type::None))
    }

    pub(super) fn item(&mut self, container: Expr, key: Expr) -> Checked {
        let is_slice = key.node == Node::Slice;
        let ty = match container.ty.clone() {
            Type::Array(_) => return self.index_array(container, vec![Axis::Key(key)]),
            Type::Tuple(_) if is_slice => return self.slice_tuple(container, &key),
            Type::Tuple(parts) => {
                let Some(position) = key.as_int() else {
                    let list = self.as_list(container)?;
                    return self.item(list, key);
                };
                let position = if position < 0 { position + parts.len() as i64 } else { position } as usize;
                return match parts.get(position) {
                    None => self.refuse_here("the index is past the end of the tuple", "correct it"),
                    Some(_) if container.node == Node::Display => Ok(container.operands[position].clone()),
                    Some(Type::None) => Ok(Expr::nothing()),
                    Some(ty) => {
                        Ok(Expr::new(Node::Part(position), vec![self.addressable(container)], ty.clone()))
                    }
                };
            }
            Type::Object(class) => return self.object_item(container, class, key),
            Type::Dict(_) => {
                let (dict, key) = self.keyed(container, key)?;
                let ty = dict.ty.parts()[1].clone();
                if !ty.is_known() && ty.parts().is_empty() {
                    return self.doubt(self.frame.range, "the dict's values");
                }
                let dict = self.addressable(dict);
                return Ok(Expr::new(Node::Index, vec![dict.clone(), self.entry_key(dict, key)?], ty));
            }
            Type::List(element) if *element == Type::Unknown => {
                return self.doubt(self.frame.range, "the list's items");
            }
            Type::List(element) if !is_slice => (*element).clone(),
            ty @ (Type::List(_) | Type::Str) => ty,
            other => {
                return self
                    .unsupported(self.frame.range, format!("a subscript of {}", self.describe(&other)));
            }
        };
        if is_slice && self.is_fortran() && ty == Type::Str && key.operands[2].node != Node::Nothing {
            let letters = self.library("list_of", vec![container])?;
            let letters = self.item(letters, key)?;
            return self.library("str_join", vec![Expr::str(""), letters]);
        }
        let mut key = if is_slice { key } else { self.integer(key)? };
        if self.is_fortran() && ty == Type::Str && !is_slice {
            key = self.stable("position", key);
        }
        Ok(Expr::new(Node::Index, vec![self.addressable(container), key], ty))
    }

    /// C++ subscripts a dict with the key, and Fortran its values with the key's position.
    fn entry_key(&mut self, dict: Expr, key: Expr) -> Checked {
        if self.is_fortran() { self.library("position_of", vec![dict, key]) } else { Ok(key) }
    }

    /// Gives a dict or a set, and a key for it, the same type of key.
    pub(super) fn keyed(&mut self, table: Expr, key: Expr) -> Checked<(Expr, Expr)> {
        let key = unwrap(key);
        if key.ty.is_mutable() {
            return self.refuse_here(
                format!("{} is used as a key", self.describe(&key.ty)),
                "use numbers, strings or tuples of them",
            );
        }
        let key_type = key.ty.with_dtype(key.dtype());
        let wanted = if matches!(table.ty, Type::Set(_)) {
            Type::Set(Rc::new(key_type))
        } else {
            Type::dict(key_type, Type::Unknown)
        };
        let table = self.widen_source(table, &wanted)?;
        let key = self.coerce(key, &table.ty.parts()[0])?;
        Ok((table, key))
    }

    fn object_item(&mut self, object: Expr, class: ClassId, key: Expr) -> Checked {
        if let Some(method) = self.special_method(&object, "__getitem__") {
            return self.call_definition(method, vec![object, key]);
        }
        let (info, fields) = (&self.classes[class], &self.program.classes[class].fields);
        let index = match &key.node {
            Node::Str(name) if info.is_record => fields.iter().position(|field| field.name == *name),
            &Node::Int(position) if info.is_named_tuple => {
                usize::try_from(position).ok().filter(|&it| it < fields.len())
            }
            _ => None,
        };
        match index {
            Some(index) => Ok(self.field(object, class, index)),
            None => self.refuse_here(
                "the subscript must be a literal that names a field",
                "give all the values one type",
            ),
        }
    }

    fn slice_tuple(&mut self, tuple: Expr, slice: &Expr) -> Checked {
        let items = self.items(tuple, None)?;
        let length = items.len() as i64;
        let bound = |bound: &Expr, default| match bound.node {
            Node::Nothing => Some(default),
            Node::Int(value) => Some((if value < 0 { value + length } else { value }).clamp(0, length)),
            _ => None,
        };
        match (bound(&slice.operands[0], 0), bound(&slice.operands[1], length), &slice.operands[2].node) {
            (Some(start), Some(stop), Node::Nothing) => {
                Ok(Expr::tuple(items[start as usize..stop.max(start) as usize].to_vec()))
            }
            _ => self.refuse_here("a tuple is sliced with bounds that are not literals", "use a list"),
        }
    }

    fn axes(&mut self, node: &'a ast::Expr) -> Checked<Vec<Axis>> {
        let mut axes = Vec::new();
        for node in node.as_tuple_expr().map_or(std::slice::from_ref(node), |tuple| &tuple.elts) {
            if node.is_none_literal_expr() || self.path(node).as_deref() == Some("numpy.newaxis") {
                axes.push(Axis::New);
            } else if node.is_ellipsis_literal_expr() {
                axes.push(Axis::Ellipsis);
            } else {
                let key = self.key(node.as_starred_expr().map_or(node, |starred| &starred.value))?;
                let keys = if matches!(key.ty, Type::Tuple(_)) { self.items(key, None)? } else { vec![key] };
                for key in keys {
                    axes.push(Axis::Key(if matches!(key.ty, Type::List(_)) {
                        self.array_from(key, None)?
                    } else {
                        key
                    }));
                }
            }
        }
        Ok(axes)
    }

    fn index_array(&mut self, array: Expr, mut axes: Vec<Axis>) -> Checked {
        if let [Axis::Key(selection)] = &axes[..]
            && selection.ty.is_array()
        {
            let name = if selection.dtype() == DType::Bool { "np_compress" } else { "np_take" };
            return self.library(name, vec![array, selection.clone()]);
        }
        let given = axes.iter().filter(|axis| matches!(axis, Axis::Key(_))).count();
        let Some(missing) = array.ty.rank().checked_sub(given) else {
            let message = format!("{given} subscripts are given to an array of rank {}", array.ty.rank());
            return self
                .refuse_here(message, "annotate the array with its rank, as in `frazil.ndarray[2, float]`");
        };
        let gap = axes.iter().position(|axis| matches!(axis, Axis::Ellipsis)).unwrap_or(axes.len());
        axes.splice(gap..(gap + 1).min(axes.len()), (0..missing).map(|_| Axis::Key(whole_slice())));

        let (mut keys, mut new_axes, mut rank) = (Vec::new(), Vec::new(), 0);
        for axis in axes {
            match axis {
                Axis::Key(key) if key.ty.is_array() => {
                    return self.refuse_here(
                        "an array is one of several subscripts",
                        "select along the first axis alone, or loop",
                    );
                }
                Axis::Key(key) if key.node == Node::Slice => {
                    keys.push(key);
                    rank += 1;
                }
                Axis::Key(key) => keys.push(self.integer(key)?),
                Axis::New | Axis::Ellipsis => new_axes.push(rank + new_axes.len()),
            }
        }
        let view = self.view(array, keys);
        Ok(new_axes.into_iter().fold(view, |view, axis| arrays::spread(view, axis, Expr::int(1))))
    }

    /// Subscripts an array with an integer or a slice for each axis.
    pub(super) fn view(&mut self, mut array: Expr, keys: Vec<Expr>) -> Expr {
        if keys.iter().all(|key| *key == whole_slice()) {
            return array;
        }
        let kept = keys.iter().enumerate().filter(|(_, key)| key.node == Node::Slice);
        let unit_axes =
            kept.clone().enumerate().map(|(new, (old, _))| (array.ty.unit_axes() >> old & 1) << new).sum();
        let ty = match kept.count() {
            0 => Type::array(array.dtype(), 0),
            rank => Type::Array(ArrayType { dtype: array.dtype(), rank, unit_axes }),
        };
        // `a[i][j]` is `a[i, j]`.
        let is_row = array.node == Node::Index && array.operands[0].ty.is_array();
        if is_row && array.operands[1..].iter().all(|key| key.node != Node::Slice || *key == whole_slice()) {
            array.operands[1..]
                .iter_mut()
                .filter(|key| key.node == Node::Slice)
                .zip(keys)
                .for_each(|(old, new)| *old = new);
            return Expr { ty, ..array };
        }
        Expr::new(Node::Index, [vec![self.addressable(array)], keys].concat(), ty)
    }

    pub(super) fn assign_in_array(
        &mut self,
        array: Expr,
        subscripts: &'a ast::Expr,
        value: Expr,
    ) -> Checked<()> {
        let mut value = self.numeric(value)?;
        if value.dtype().is_complex() && !array.dtype().is_complex() {
            return self.refuse_here("a complex number is stored in a real array", "take its `.real`");
        }
        let axes = self.after(std::slice::from_mut(&mut value), |checker| checker.axes(subscripts))?;
        let value = cast(value, array.dtype());
        match &axes[..] {
            [Axis::Key(mask)]
                if mask.ty.is_array()
                    && mask.dtype() == DType::Bool
                    && value.ty.is_number()
                    && mask.ty.rank() == array.ty.rank() =>
            {
                let chosen = primitive("where", vec![mask.clone(), value, array.clone()], array.ty.clone());
                self.fill(array, chosen)
            }
            [Axis::Key(selection)] if selection.ty.is_array() => {
                let name = if selection.dtype() == DType::Bool { "np_place" } else { "np_put" };
                let value =
                    if value.ty.is_array() && value.root().is_some() { arrays::copy(value) } else { value };
                self.note_mutation(&array);
                self.library(name, vec![array, selection.clone(), value]).map(drop)
            }
            _ => {
                let target = self.index_array(array, axes)?;
                if target.ty.is_array() { self.fill(target, value) } else { self.store(target, value) }
            }
        }
    }

    pub(super) fn fill(&mut self, mut target: Expr, value: Expr) -> Checked<()> {
        if value.ty.rank() > target.ty.rank() {
            return self
                .refuse_here("the value has more axes than the array that takes it", "reshape the value");
        }
        if target.root().is_none() {
            target = self.spill("view", target);
        }
        let value = self.stretch(value, &target)?;
        self.note_mutation(&target);
        self.emit(StmtKind::Fill(target, value));
        Ok(())
    }
}
