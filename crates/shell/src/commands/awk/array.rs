//! awk's associative arrays, which keep count of the memory that they use.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::value::{AwkText, AwkValue};

/// A reference to an array. awk passes arrays by reference.
pub(super) type SharedArray = Rc<RefCell<AwkArray>>;

pub(super) struct AwkArray {
    /// Each value is stored with a number that records the order of insertion.
    elements: FxHashMap<AwkText, (usize, AwkValue)>,
    next_order: usize,
    /// The memory that all of the program's arrays use. They share this counter.
    array_bytes: Rc<Cell<usize>>,
}

impl AwkArray {
    pub fn shared(array_bytes: &Rc<Cell<usize>>) -> SharedArray {
        Rc::new(RefCell::new(Self { elements: FxHashMap::default(), next_order: 0, array_bytes: array_bytes.clone() }))
    }

    pub fn len(&self) -> usize {
        self.elements.len()
    }

    pub fn get(&self, key: &str) -> Option<&AwkValue> {
        self.elements.get(key).map(|(_, value)| value)
    }

    pub fn set(&mut self, key: AwkText, value: AwkValue) {
        let order = self.remove(&key).unwrap_or(self.next_order);
        self.next_order += 1;
        self.array_bytes.set(self.array_bytes.get() + element_bytes(&key, &value));
        self.elements.insert(key, (order, value));
    }

    /// Removes an element, and returns its number in the order of insertion.
    pub fn remove(&mut self, key: &str) -> Option<usize> {
        let (order, value) = self.elements.remove(key)?;
        self.array_bytes.set(self.array_bytes.get() - element_bytes(key, &value));
        Some(order)
    }

    /// Replaces all elements with `values`, whose keys are numbered from 1. Returns the number of elements.
    pub fn fill(&mut self, values: impl IntoIterator<Item = AwkValue>) -> usize {
        let freed: usize = self.elements.drain().map(|(key, (_, value))| element_bytes(&key, &value)).sum();
        self.array_bytes.set(self.array_bytes.get() - freed);
        for (index, value) in values.into_iter().enumerate() {
            self.set((index + 1).to_string().into(), value);
        }
        self.len()
    }

    /// Returns the elements. Integer keys come first in ascending order, as in gawk. The other keys follow in the order
    /// of insertion.
    pub fn entries(&self) -> Vec<(AwkText, AwkValue)> {
        let mut entries: Vec<_> = self.elements.iter().collect();
        entries.sort_by_cached_key(|(key, (order, _))| (key.parse::<u32>().map_or(u64::MAX, u64::from), *order));
        entries.into_iter().map(|(key, (_, value))| (key.clone(), value.clone())).collect()
    }
}

impl Drop for AwkArray {
    fn drop(&mut self) {
        self.fill([]);
    }
}

/// Estimates the memory that one element uses.
fn element_bytes(key: &str, value: &AwkValue) -> usize {
    96 + key.len() + value.size()
}
