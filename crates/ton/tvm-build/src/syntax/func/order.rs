//! The order in which FunC may have been given some files, when only the files are known.
//!
//! A name must be declared before it is used, which settles most of it. What is left matters only among files with
//! function bodies, since functions are numbered as they are declared.

use std::collections::HashSet;

use super::lexer::{Class, tokens};

/// A name, and whether it stands before a parenthesis. That keeps a function apart from another file's local variable.
type Name<'a> = (&'a str, bool);

#[derive(Default)]
struct Names<'a> {
    declared: HashSet<Name<'a>>,
    used: HashSet<Name<'a>>,
    has_bodies: bool,
}

impl<'a> Names<'a> {
    fn of(text: &'a str) -> Self {
        let (mut names, mut depth, mut in_global) = (Self::default(), 0_usize, false);
        for pair in tokens(text).windows(2) {
            let (token, next) = (&pair[0], pair[1].text);
            match (token.class, token.text) {
                (Class::Fixed, "(" | "[" | "{") => depth += 1,
                (Class::Fixed, ")" | "]" | "}") => depth = depth.saturating_sub(1),
                (Class::Fixed, "global" | ";") => in_global = token.text == "global",
                (Class::Name | Class::Method, text) => {
                    let name = (text.trim_start_matches(['.', '~']), next == "(");
                    let is_declaration = depth == 0 && (in_global || next == "(" || next == "=");
                    let set = if is_declaration { &mut names.declared } else { &mut names.used };
                    set.insert(name);
                }
                _ => {}
            }
            names.has_bodies |= (token.class, token.text) == (Class::Fixed, "{");
        }
        names.used.retain(|name| !names.declared.contains(name));
        names
    }
}

struct Search {
    /// For each file, those that declare what it uses.
    needs: Vec<Vec<usize>>,
    has_bodies: Vec<bool>,
    most: usize,
    found: Vec<Vec<usize>>,
}

impl Search {
    /// Finds the orders that start with `placed`, and go on with all of `left`.
    fn complete(&mut self, placed: &mut Vec<usize>, left: &[usize]) {
        if left.is_empty() {
            return self.found.push(placed.clone());
        }
        let is_ready = |file: &usize| !self.needs[*file].iter().any(|needed| left.contains(needed));
        let mut next: Vec<usize> = left.iter().copied().filter(is_ready).collect();
        if let Some(&harmless) = next.iter().find(|&&file| !self.has_bodies[file]) {
            next = vec![harmless];
        } else if next.is_empty() {
            // A local variable has the name of another file's constant or global, and so seems to need it.
            next = left.to_vec();
        }
        for file in next {
            if self.found.len() == self.most {
                return;
            }
            placed.push(file);
            self.complete(placed, &left.iter().copied().filter(|&other| other != file).collect::<Vec<_>>());
            placed.pop();
        }
    }
}

/// Up to `most` orders in which FunC may accept files with these texts, as indexes. They are such as may give different
/// code. The file `main` comes as late as it can.
pub fn func_target_orders(texts: &[&str], main: Option<usize>, most: usize) -> Vec<Vec<usize>> {
    let files: Vec<Names> = texts.iter().map(|text| Names::of(text)).collect();
    let needs_of = |user: &Names| (0..files.len()).filter(|&it| !files[it].declared.is_disjoint(&user.used)).collect();
    let needs = files.iter().map(needs_of).collect();
    let mut search =
        Search { needs, has_bodies: files.iter().map(|it| it.has_bodies).collect(), most, found: Vec::new() };

    let mut all: Vec<usize> = (0..files.len()).collect();
    all.sort_by_key(|&file| Some(file) == main);
    search.complete(&mut Vec::new(), &all);
    search.found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_come_first_and_only_bodies_are_permuted() {
        let files = [
            "() recv_internal() { var fee = price() + tax(); total = fee~twice(); }",
            "int price() { int tax = now(); return tax * RATE; }",
            "const RATE = 2; global int total, other;",
            "int now() asm \"NOW\"; ;; price() {",
            "int tax() { return now(); } (int, int) ~twice(int x) { return (x, x); }",
        ];
        assert_eq!(func_target_orders(&files, Some(0), 8), [[2, 3, 1, 4, 0], [2, 3, 4, 1, 0]]);
        assert_eq!(func_target_orders(&files, Some(0), 1).len(), 1);
    }
}
