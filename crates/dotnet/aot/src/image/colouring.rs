//! Gives each selector one place in the tables of all classes that have it.
//!
//! The whole program is known, so an interface call costs what a virtual call does. Two selectors share a place
//! unless some class has both.

use std::cmp::Reverse;

use stackmark_codegen::ir::{List, MethodId, SelectorId, SymbolId};

/// The place of each selector, and the length of each class's table.
pub struct Tables {
    pub colours: List<SelectorId, u32>,
    pub lengths: List<SymbolId, u32>,
}

/// The selectors that most classes have go first, which keeps most tables short.
pub fn assign(targets: &List<SelectorId, Vec<(SymbolId, MethodId)>>, symbols: usize) -> Tables {
    let mut order: Vec<_> = targets.ids().collect();
    order.sort_by_key(|&selector| Reverse(targets[selector].len()));
    let mut taken: List<SymbolId, Vec<bool>> = vec![Vec::new(); symbols].into();
    let mut colours: List<SelectorId, u32> = vec![0; targets.len()].into();
    for selector in order {
        let mut colour = 0;
        while targets[selector].iter().any(|&(class, _)| taken[class].get(colour) == Some(&true)) {
            colour += 1;
        }
        for &(class, _) in &targets[selector] {
            let table = &mut taken[class];
            table.resize(table.len().max(colour + 1), false);
            table[colour] = true;
        }
        colours[selector] = colour as u32;
    }
    Tables { colours, lengths: taken.iter().map(|table| table.len() as u32).collect() }
}
