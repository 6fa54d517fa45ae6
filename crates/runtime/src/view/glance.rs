//! A quick look at the instances that some variables lead to.

use std::collections::VecDeque;

use frazil_abi::{Base, Scalar, World};
use frazil_flow::Name;
use pyo3::prelude::*;

use super::classes::{Nature, nature_of};
use super::{LiveWorld, scalar_of};
use crate::cpython::attributes::Attribute;
use crate::cpython::{self, Object, py};

const MOST_OBJECTS: usize = 100;
const ITEMS_OF_A_CONTAINER: usize = 2;

/// The attributes that hold scalars: the class's qualified name, the attribute's, and its type. The nearest come first.
pub fn scalar_attributes(values: &[Bound<PyAny>]) -> Vec<(Name, Name, Scalar)> {
    let is_plain = |object: Object| nature_of(object.class()).nature == Nature::Class(Some(Base::Object));
    let has_parts =
        |object: &Object| object.is_list() || object.is_dict() || object.is_tuple() || is_plain(*object);
    let mut pending: VecDeque<Object> = values.iter().map(Object::of).filter(has_parts).collect();
    let (mut world, mut found) = (LiveWorld::new(py()), Vec::new());
    for _ in 0..MOST_OBJECTS {
        let Some(object) = pending.pop_front() else { break };
        if object.is_dict() {
            let values = object.dict_entries().map(|(_, value)| value);
            pending.extend(values.take(ITEMS_OF_A_CONTAINER).filter(has_parts));
        } else if !is_plain(object) {
            pending.extend(object.items().take(ITEMS_OF_A_CONTAINER).filter(has_parts));
        } else if let Some(qualname) = object.class().class_qualname().map(Name::from) {
            let live = world.live(&object.owned());
            for name in world.attribute_names(live) {
                let Some(held) = Attribute::named(cpython::intern(&name)).get(object) else { continue };
                pending.extend(Some(held).filter(has_parts));
                found.extend(scalar_of(Some(held)).map(|scalar| (qualname.clone(), name, scalar)));
            }
        }
    }
    found
}
