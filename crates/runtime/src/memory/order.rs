//! The order in which an instance gained its fields, which its `__dict__` must show.
//!
//! Most instances gain them in ascending order and need no record. The others keep, in their header's
//! flags, the number of an order that they share with every instance that has the same history.

use rustc_hash::FxHashMap;

use super::Address;

const ORDER_SHIFT: u16 = 4;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct FieldOrder {
    /// These came first. The rest followed in ascending order.
    first: Vec<u8>,
    /// A bit for each field that has been deleted, and so has lost its place in the original.
    pub(crate) removed: u64,
}

impl FieldOrder {
    /// The fields whose bits are in `present`, in order.
    pub(crate) fn arrange(&self, present: u64) -> impl Iterator<Item = usize> {
        let mut rest = self.first.iter().fold(present, |rest, field| rest & !(1 << field));
        let ascending = std::iter::from_fn(move || {
            let field = (rest != 0).then(|| rest.trailing_zeros() as usize);
            rest &= rest.wrapping_sub(1);
            field
        });
        self.first
            .iter()
            .map(|&field| usize::from(field))
            .filter(move |field| present >> field & 1 != 0)
            .chain(ascending)
    }
}

#[derive(Default)]
pub(crate) struct FieldOrders {
    /// Order `n` is at `n - 1`, since 0 is the ascending one.
    orders: Vec<FieldOrder>,
    transitions: FxHashMap<(u16, u64, u32), u16>,
}

impl FieldOrders {
    pub(crate) fn of(&self, instance: Address) -> FieldOrder {
        let number = usize::from(instance.head().flags.get() >> ORDER_SHIFT);
        number.checked_sub(1).map(|index| self.orders[index].clone()).unwrap_or_default()
    }

    /// Records that `field` is about to be deleted if it is present, and added otherwise.
    pub(crate) fn note(&mut self, instance: Address, field: u32) {
        let (number, present) = (instance.head().flags.get() >> ORDER_SHIFT, instance.presence().get());
        let next = self.transitions.get(&(number, present, field)).copied().unwrap_or_else(|| {
            let old = self.of(instance);
            let mut order = FieldOrder {
                first: old.arrange(present & !(1 << field)).map(|field| field as u8).collect(),
                removed: old.removed | present & 1 << field,
            };
            if present >> field & 1 == 0 {
                order.first.push(field as u8);
            }
            let next = self.number(order).unwrap_or(number);
            self.transitions.insert((number, present, field), next);
            next
        });
        set_number(instance, next);
    }

    /// For an instance that has just been read from its original.
    pub(crate) fn forget(instance: Address) {
        set_number(instance, 0);
    }

    /// `None` once the header has no more numbers.
    fn number(&mut self, order: FieldOrder) -> Option<u16> {
        if let Some(index) = self.orders.iter().position(|known| *known == order) {
            return Some(index as u16 + 1);
        }
        (self.orders.len() < usize::from(u16::MAX >> ORDER_SHIFT)).then(|| {
            self.orders.push(order);
            self.orders.len() as u16
        })
    }
}

fn set_number(instance: Address, number: u16) {
    let flags = &instance.head().flags;
    flags.set(flags.get() & ((1 << ORDER_SHIFT) - 1) | number << ORDER_SHIFT);
}
