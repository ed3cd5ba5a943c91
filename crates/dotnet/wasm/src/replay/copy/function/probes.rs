//! The tests that [a detour](crate::replay::copy::write_detour) has at each armed mark.
//!
//! A *probe* works out which of the op's sieves have a hit. It stops unless every hit can be taken off an allowance,
//! and only then takes them off, because at a stop the debugger counts for itself:
//!
//! ```text
//! block block
//!   for each sieve:  hit = …, and leave the inner block if that is not known, or has no allowance
//!   for each sieve:  allowance -= hit
//!   leave the outer block
//! end  stop  end
//! ```

use stackmark_map::target::{BinaryOperator, Sieve, Term, TermSource};
use stackmark_map::{Location, Point};
use wasm_encoder::{BlockType, MemArg, ValType};

use super::Writer;
use crate::replay::code::{Marked, Ty};
use crate::replay::copy::{Probes, in_side, side};
use crate::replay::liveness::Site;
use crate::replay::notes::{Move, Source, bits_of, source_after};

const IN_MEMORY: MemArg = MemArg { offset: 0, align: 0, memory_index: 0 };

/// Where a term is computed.
#[derive(Clone, Copy)]
struct Place<'a> {
    point: Point,
    /// What the op's earlier marks do to the notes. That is carried out only after the probe.
    moves: &'a [Move],
    /// The label of the block that ends in the stop.
    stop: u32,
}

impl Place<'_> {
    /// The same, within one more block.
    fn nested(self) -> Self {
        Self { stop: self.stop + 1, ..self }
    }
}

impl Writer<'_> {
    pub(super) fn probe(&mut self, probes: &Probes, marked: &Marked) {
        let mut armed = probes.marks.iter().filter(|mark| marked.marks.contains(&mark.index())).peekable();
        if armed.peek().is_none() {
            return;
        }
        let sieves: Vec<_> = probes.sieves.iter().filter(|sieve| marked.marks.contains(&sieve.mark.index())).collect();
        self.mirror_operands(marked.op);
        self.emit().block(BlockType::Empty).block(BlockType::Empty);
        if marked.op == 0 || self.code.ops[marked.op as usize].is_loop_head {
            // If the copy has just been entered here, the debugger has seen these marks.
            let fuel = self.fuel;
            self.emit().local_get(fuel).i32_const(0).i32_load(in_side(side::FIRST_FUEL)).i32_eq();
            self.rarely().br_if(1);
        }
        if armed.all(|mark| sieves.iter().any(|sieve| sieve.mark == *mark)) {
            self.sift(&sieves, marked);
            self.emit().br(1);
        }
        self.emit().end();
        self.stop(Site::Before(marked.op));
        self.emit().end();
    }

    fn sift(&mut self, sieves: &[&Sieve], marked: &Marked) {
        let allowance = |sieve: &Sieve| in_side(side::ALLOWANCES + 4 * sieve.allowance as u32);
        let mut hits = Vec::new();
        for sieve in sieves {
            let hit = self.add_local(ValType::I32);
            self.find_hit(sieve, marked, hit);
            let most_hits = sieves.iter().filter(|other| other.allowance == sieve.allowance).count();
            self.emit().i32_const(0).i32_load(allowance(sieve)).i32_const(most_hits as i32).i32_lt_u();
            self.emit().local_get(hit).i32_and();
            self.rarely().br_if(0);
            hits.push(hit);
        }
        for (sieve, hit) in sieves.iter().zip(hits) {
            self.emit().i32_const(0).i32_const(0).i32_load(allowance(sieve));
            self.emit().local_get(hit).i32_sub().i32_store(allowance(sieve));
        }
    }

    /// Sets the local `hit` to 1 or 0.
    fn find_hit(&mut self, sieve: &Sieve, marked: &Marked, hit: u32) {
        let point = self.program.module.map().point_of(sieve.mark);
        let moves = marked.moves_before((sieve.mark.index() - marked.marks.start) as u32);
        self.emit().i32_const(0).local_set(hit).block(BlockType::Empty);
        if let Some(note) = self.code.notes.of_statement_before(sieve.mark) {
            for previous in &sieve.unless_after {
                self.push(source_after(moves, note), Ty::I32);
                self.emit().i32_const(previous.0 as i32 + 1).i32_eq().br_if(0);
            }
        }
        self.term(&sieve.condition, Place { point, moves, stop: 1 });
        self.emit().i64_const(0).i64_ne().local_set(hit).end();
    }

    /// Leaves a term's bits as an `i64`, or else goes to the stop.
    fn term(&mut self, term: &Term, place: Place<'_>) {
        match term {
            Term::Constant(bits) => _ = self.emit().i64_const(*bits),
            Term::Read { source, size, signed } => {
                if self.read(source, *size, place).is_none() {
                    self.emit().br(place.stop);
                }
                let above = i64::from(64 - 8 * size);
                self.emit().i64_const(above).i64_shl().i64_const(above);
                let mut code = self.emit();
                _ = if *signed { code.i64_shr_s() } else { code.i64_shr_u() };
            }
            Term::Within(operand, range) => {
                self.term(operand, place);
                let (value, width) = (self.add_local(ValType::I64), range.end().wrapping_sub(*range.start()));
                self.emit().local_tee(value).i64_const(*range.start()).i64_sub().i64_const(width).i64_gt_u();
                self.rarely().br_if(place.stop).local_get(value);
            }
            Term::Integers(operator @ (BinaryOperator::And | BinaryOperator::Or), operands) => {
                let is_or = *operator == BinaryOperator::Or;
                self.term(&operands[0], place);
                self.emit().i64_const(is_or.into()).i64_eq().if_(BlockType::Result(ValType::I64));
                self.emit().i64_const(is_or.into()).else_();
                self.term(&operands[1], place.nested());
                self.emit().end();
            }
            Term::Integers(operator, operands) => {
                for operand in &operands[..] {
                    self.term(operand, place);
                }
                self.on_integers(*operator, place);
            }
            Term::Doubles(operator, operands) => {
                for operand in &operands[..] {
                    self.term(operand, place);
                    self.emit().f64_reinterpret_i64();
                }
                self.on_doubles(*operator, place);
            }
            Term::FromInteger(operand) => {
                self.term(operand, place);
                self.emit().f64_convert_i64_s().i64_reinterpret_f64();
            }
            Term::FromSingle(operand) => {
                self.term(operand, place);
                self.emit().i32_wrap_i64().f32_reinterpret_i32().f64_promote_f32().i64_reinterpret_f64();
            }
        }
    }

    fn on_integers(&mut self, operator: BinaryOperator, place: Place<'_>) {
        let mut code = self.emit();
        match operator {
            BinaryOperator::Multiply => code.i64_mul(),
            BinaryOperator::Divide => code.i64_div_s(),
            BinaryOperator::Remainder => code.i64_rem_s(),
            BinaryOperator::Add => code.i64_add(),
            BinaryOperator::Subtract => code.i64_sub(),
            BinaryOperator::ShiftRight => code.i64_shr_s(),
            BinaryOperator::BitAnd => code.i64_and(),
            BinaryOperator::BitXor => code.i64_xor(),
            BinaryOperator::BitOr => code.i64_or(),
            BinaryOperator::Less => code.i64_lt_s().i64_extend_i32_u(),
            BinaryOperator::LessOrEqual => code.i64_le_s().i64_extend_i32_u(),
            BinaryOperator::Greater => code.i64_gt_s().i64_extend_i32_u(),
            BinaryOperator::GreaterOrEqual => code.i64_ge_s().i64_extend_i32_u(),
            BinaryOperator::Equal => code.i64_eq().i64_extend_i32_u(),
            BinaryOperator::NotEqual => code.i64_ne().i64_extend_i32_u(),
            _ => code.br(place.stop),
        };
    }

    fn on_doubles(&mut self, operator: BinaryOperator, place: Place<'_>) {
        let mut code = self.emit();
        match operator {
            BinaryOperator::Multiply => code.f64_mul().i64_reinterpret_f64(),
            BinaryOperator::Divide => code.f64_div().i64_reinterpret_f64(),
            BinaryOperator::Add => code.f64_add().i64_reinterpret_f64(),
            BinaryOperator::Subtract => code.f64_sub().i64_reinterpret_f64(),
            BinaryOperator::Less => code.f64_lt().i64_extend_i32_u(),
            BinaryOperator::LessOrEqual => code.f64_le().i64_extend_i32_u(),
            BinaryOperator::Greater => code.f64_gt().i64_extend_i32_u(),
            BinaryOperator::GreaterOrEqual => code.f64_ge().i64_extend_i32_u(),
            BinaryOperator::Equal => code.f64_eq().i64_extend_i32_u(),
            BinaryOperator::NotEqual => code.f64_ne().i64_extend_i32_u(),
            _ => code.br(place.stop),
        };
    }

    /// Leaves an `i64` that starts with the number's bytes. Absent if only a stop can read it.
    fn read(&mut self, source: &TermSource, size: u32, place: Place<'_>) -> Option<()> {
        let variable = match source {
            TermSource::Location(location) => return self.read_location(location, size, place),
            TermSource::Recalled(variable) => *variable,
        };
        let note = self.code.notes.of_piece(self.program.module.map(), place.point, (variable, 0))?;
        // The note's stamp is 0 if it is void.
        self.push(source_after(place.moves, note + 1), Ty::I32);
        self.emit().i32_eqz();
        self.rarely().br_if(place.stop);
        self.push(source_after(place.moves, note), Ty::I64);
        Some(())
    }

    fn read_location(&mut self, location: &Location, size: u32, place: Place<'_>) -> Option<()> {
        match location {
            Location::Local(local) if *local < self.code.locals => self.push(Source::Slot(*local), Ty::I64),
            Location::Constant(constant) => self.constant(Ty::I64, bits_of(constant)?),
            _ => {
                self.address_of(location, place)?;
                match size {
                    1 => self.emit().i64_load8_u(IN_MEMORY),
                    2 => self.emit().i64_load16_u(IN_MEMORY),
                    4 => self.emit().i64_load32_u(IN_MEMORY),
                    _ => self.emit().i64_load(IN_MEMORY),
                };
            }
        }
        Some(())
    }

    fn address_of(&mut self, location: &Location, place: Place<'_>) -> Option<()> {
        match location {
            Location::Memory(address) => _ = self.emit().i32_const(*address as i32),
            Location::Frame(offset) => {
                // A funclet's frame is found by a walk of the stack.
                let unit = self.code.unit;
                let root = self.program.module.function(unit).filter(|function| function.root == unit)?;
                self.push(Source::Slot(self.code.notes.stack_pointer?), Ty::I32);
                self.emit().i32_const(offset.wrapping_sub_unsigned(root.frame_size)).i32_add();
            }
            Location::Indirect { address, offset } => {
                self.read_location(address, 4, place)?;
                let pointer = self.add_local(ValType::I32);
                self.emit().i32_wrap_i64().local_tee(pointer).i32_eqz();
                self.rarely().br_if(place.stop).local_get(pointer).i32_const(*offset).i32_add();
            }
            _ => return None,
        }
        Some(())
    }

    fn add_local(&mut self, ty: ValType) -> u32 {
        self.locals.push(ty);
        self.locals.len() as u32 - 1
    }
}
