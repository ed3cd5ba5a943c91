//! Classes whose static fields have initializers, which run when the program first uses the class.

use super::types::INT;
use super::{Context, Generator, Kind};

impl Generator {
    /// Writes one, and makes its fields usable. Several cases have a class of the same name.
    pub(super) fn class_with_statics(&mut self) {
        let (class, is_generic) = (self.name("Held"), self.one_in(3));
        self.open(format!("static class {class}{}", if is_generic { "<T>" } else { "" }));
        let fields = self.scoped(|this| {
            // Without a static constructor, a runtime may run initializers at any earlier time. So they use only their
            // own class, and never throw.
            this.context = Context { repeats: 1, never_throws: true, ..Context::default() };
            let mut fields = Vec::new();
            for _ in 0..this.random.u32(1..4) {
                let (name, ty, depth) = (this.name("s"), this.any_type(), this.random.u32(..3));
                let value = this.expression(ty, depth);
                this.line(format!("public static {} {name} = unchecked({value});", ty.name()));
                this.declare(&name, ty, Kind::Plain);
                fields.push((name, ty));
            }
            if this.one_in(2) {
                // With one, the time is exact, and shows in the hash.
                let value = this.expression(INT, 2);
                this.line(format!("static {class}() => Sink.Mix(unchecked({value}));"));
            }
            fields
        });
        self.close();

        for arguments in if is_generic { &["<int>", "<Node>"][..] } else { &[""] } {
            for (name, ty) in &fields {
                self.declare(&format!("{class}{arguments}.{name}"), *ty, Kind::Plain);
            }
        }
    }
}
