//! Statements with blocks, and the ways out of them.

use super::{Generator, Signature, Ty};

impl Generator {
    pub(super) fn exit(&mut self) {
        let value = match self.signature {
            Signature::Plain => format!(" {}", self.int(2)),
            Signature::Predicate => format!(" {}", self.condition(1)),
            _ => String::new(),
        };
        self.emit(&format!("§return{value};"));
    }

    /// Writes a block's statements by `fill`, in a scope of their own.
    fn scoped(&mut self, fill: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.block_start, self.scope.len());
        fill(self);
        self.scope.truncate(std::mem::replace(&mut self.block_start, outer));
    }

    fn statements(&mut self, depth: u32, may_leave: bool) {
        for _ in 0..self.rng.usize(0..4) {
            self.statement(depth);
        }
        match self.rng.u32(0..12) {
            0 | 1 if may_leave => self.exit(),
            2 if may_leave => self.emit("§throw 77;"),
            _ => {}
        }
    }

    fn block(&mut self, depth: u32, may_leave: bool) {
        self.scoped(|this| this.statements(depth, may_leave));
    }

    pub(super) fn conditional(&mut self, depth: u32) {
        let (start, condition) = self.watched_condition(1);
        self.emit(&format!("§{start}if ({condition}) {{"));
        let first_may_leave = self.rng.bool();
        self.block(depth, first_may_leave);
        if self.one_in(4) {
            let (start, condition) = self.watched_condition(0);
            self.emit(&format!("}} else {start}if (#{condition}) {{"));
            self.block(depth, true);
        }
        if self.rng.bool() {
            self.emit("} else {¶");
            self.block(depth, !first_may_leave);
        }
        self.emit("}");
    }

    pub(super) fn repetition(&mut self, depth: u32) {
        self.loops += 1;
        let (form, bound) = (self.rng.u32(0..9), format!("({} & 3)", self.int(0)));
        let may_leave = self.one_in(3);
        if form < 2 {
            let number = self.decision();
            self.emit(&format!("§‹{number}›repeat ({bound}) {{⟦ took({number}, 0);⟧"));
            self.block(depth, may_leave);
            self.emit(&format!("}}⟦ took({number}, 1);⟧"));
            self.loops -= 1;
            return;
        }

        let counter = self.fresh("i");
        self.emit(&format!("§var {counter} = 0;"));
        self.scope.push((counter.clone(), Ty::Counter));
        let goes_on = match self.rng.u32(0..4) {
            0 => format!("!({counter} >= {bound})"),
            1 => {
                let number = self.decision();
                let other = self.condition(0);
                format!("‹{number}›(⟦firstIf({number}, ⟧{counter} < {bound}⟦)⟧ && {other})")
            }
            _ => format!("{counter} < {bound}"),
        };
        let (is_do, is_endless) = (form < 5, form == 8);
        let (start, condition) = self.watched(if is_endless { "true" } else { &goes_on });
        self.emit(&if is_do { format!("§{start}do {{") } else { format!("{start}while (#{condition}) {{") });
        self.emit(&format!("§{counter} += 1;"));
        if is_endless {
            let (start, condition) = self.watched(&format!("{counter} > {bound}"));
            self.emit(&format!("§{start}if ({condition}) {{"));
            self.exit();
            self.emit("}");
        }
        self.block(depth, may_leave);
        self.emit(&if is_do { format!("}} while (#{condition});") } else { "}".into() });
        self.loops -= 1;
    }

    pub(super) fn attempt(&mut self, depth: u32) {
        self.emit("§try {");
        self.scoped(|this| {
            this.statements(depth, false);
            let (start, condition) = this.watched_condition(0);
            this.emit(&format!("§{start}assert ({condition}) throw 66;"));
            this.statements(depth, false);
        });
        let code = self.fresh("e");
        self.emit(&format!("}} catch ({code}) {{¶"));
        self.scoped(|this| {
            this.scope.push((code, Ty::Counter));
            this.statements(depth, true);
        });
        self.emit("}");
    }

    pub(super) fn choice(&mut self, depth: u32) {
        let (subject, arms) = match (self.rng.u32(0..5), self.variable(Ty::Either)) {
            (0 | 1, Some(union)) => (format!("({union} as int | P)"), vec!["int", "P"]),
            (1 | 2, _) => {
                let (name, seed) = (self.fresh("m"), self.int(0));
                self.emit(&format!("§val {name} = ⟨lazy ⟩AB.fromCell(either({seed}));"));
                (name, vec!["A", "B"])
            }
            (3, _) => return self.choice_of_value(),
            _ => (format!("{} & 3", self.int(1)), vec!["0", "1", "else"]),
        };
        let number = self.decision();
        self.emit(&format!("§‹{number}›match ({subject}) {{"));
        for (index, arm) in arms.into_iter().enumerate() {
            self.emit(&format!("{arm} => {{¶⟦ took({number}, {index});⟧"));
            match arm {
                "A" if self.rng.bool() => self.emit(&format!("§g = {subject}.b;")),
                "B" if self.rng.bool() => self.emit(&format!("§g = {subject}.c;")),
                _ => {}
            }
            self.block(depth, index == 0);
            self.emit("}");
        }
        self.emit("};");
    }

    fn choice_of_value(&mut self) {
        let (name, subject, number) = (self.fresh("v"), self.int(1), self.decision());
        self.emit(&format!("§var {name} = ‹{number}›match ({subject} & 1) {{"));
        for (index, arm) in ["0", "else"].into_iter().enumerate() {
            let value = self.int(1);
            self.emit(&format!("{arm} => ⟦(⟧#⟦took({number}, {index})) ? ⟧{value}⟦ : 0⟧,"));
        }
        self.emit("};");
        self.scope.push((name, Ty::Int));
    }
}
