//! awk's associative arrays, which keep count of the memory that they use.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::value::{AwkText, AwkValue};

/// Arrays are passed by reference.
pub(super) type SharedArray = Rc<RefCell<AwkArray>>;

pub(super) struct AwkArray {
    /// Each element with the order of its arrival.
    elements: FxHashMap<AwkText, (usize, AwkValue)>,
    arrivals: usize,
    /// The bytes that all of a program's arrays hold.
    held: Rc<Cell<usize>>,
}

impl AwkArray {
    pub fn shared(held: &Rc<Cell<usize>>) -> SharedArray {
        Rc::new(RefCell::new(Self { elements: FxHashMap::default(), arrivals: 0, held: held.clone() }))
    }

    pub fn len(&self) -> usize {
        self.elements.len()
    }

    pub fn get(&self, key: &str) -> Option<&AwkValue> {
        self.elements.get(key).map(|(_, value)| value)
    }

    pub fn set(&mut self, key: AwkText, value: AwkValue) {
        let arrival = self.remove(&key).unwrap_or(self.arrivals);
        self.arrivals += 1;
        self.held.set(self.held.get() + cost(&key, &value));
        self.elements.insert(key, (arrival, value));
    }

    /// Returns the element's order of arrival.
    pub fn remove(&mut self, key: &str) -> Option<usize> {
        let (arrival, value) = self.elements.remove(key)?;
        self.held.set(self.held.get() - cost(key, &value));
        Some(arrival)
    }

    /// Replaces the content with `values`, numbered from 1. Returns how many there are.
    pub fn fill(&mut self, values: impl IntoIterator<Item = AwkValue>) -> usize {
        let freed: usize = self.elements.drain().map(|(key, (_, value))| cost(&key, &value)).sum();
        self.held.set(self.held.get() - freed);
        for (index, value) in values.into_iter().enumerate() {
            self.set((index + 1).to_string().into(), value);
        }
        self.len()
    }

    /// Whole-number keys in rising order, as gawk gives them, then the others as they arrived.
    pub fn entries(&self) -> Vec<(AwkText, AwkValue)> {
        let mut entries: Vec<_> = self.elements.iter().collect();
        entries.sort_by_cached_key(|(key, (arrival, _))| (key.parse::<u32>().map_or(u64::MAX, u64::from), *arrival));
        entries.into_iter().map(|(key, (_, value))| (key.clone(), value.clone())).collect()
    }
}

impl Drop for AwkArray {
    fn drop(&mut self) {
        self.fill([]);
    }
}

fn cost(key: &str, value: &AwkValue) -> usize {
    96 + key.len() + value.size()
}
