//! Changes to variables and constants: their names, their scopes, where they are, and when they are assigned.

use stackmark_map::{
    Assignment, Constant, Extent, Location, NamedConstant, Original, Piece, Tables, Variable, VariableId,
};

use super::dice::part;
use super::{Dice, Kind, kinds};

pub const KINDS: &[Kind] = kinds! { |tables, dice|
    "Tables.variables" "one more" => {
        let original = variable(tables, dice)?.clone();
        tables.variables.push(Variable { name: "ghost".into(), ..original })
    };
    "Variable.name" "another" => {
        let id = dice.variable(|_| true)?;
        dice.rename(&mut tables[id].name, dice.map.variables.iter().map(|variable| &variable.name))
    };
    "Variable.name" "two swapped" => neighbours(tables, dice).map(|[a, b]| std::mem::swap(&mut a.name, &mut b.name))?;
    "Variable.type" "another" => variable(tables, dice).and_then(|it| dice.retype(&mut it.ty))?;
    "Variable.scope" "a nearby one" => {
        let scope = variable(tables, dice)?.scope.as_mut()?;
        *scope = dice.neighbouring_scope(*scope)?
    };
    "Variable.span" "other source" => variable(tables, dice)?.span.as_mut().and_then(|span| dice.displace(span))?;
    "Variable.visible_from" "the start" => tables[dice.variable(|it| it.visible_from.is_some())?].visible_from = None;
    "Variable.visible_from" "another line" => {
        let from = tables[dice.variable(|it| it.visible_from.is_some())?].visible_from.as_mut()?;
        dice.nudge(&mut from.line)?
    };
    "LineColumn.line" "the line before" => variable(tables, dice)?.visible_from.as_mut()?.line -= 1;
    "LineColumn.column" "the first" => variable(tables, dice)?.visible_from.as_mut()?.column = 1;
    "Variable.parameter" "flipped" => variable(tables, dice).map(|it| dice.flip(&mut it.parameter))?;
    "Variable.lazy" "flipped" => variable(tables, dice).map(|it| dice.flip(&mut it.lazy))?;
    "Variable.home" "a nearby one" => global(tables, dice)?.home.as_mut().and_then(|home| dice.shift(home))?;
    "Variable.home" "that of another global" => {
        let other = global(tables, dice)?.home.clone();
        global(tables, dice)?.home = other
    };
    "Variable.initialized" "a nearby one" => global(tables, dice)?.initialized.as_mut().and_then(|it| dice.shift(it))?;
    "Variable.initialized" "none" => global(tables, dice)?.initialized = None;

    "Variable.pieces" "those of two swapped" => {
        neighbours(tables, dice).map(|[a, b]| std::mem::swap(&mut a.pieces, &mut b.pieces))?
    };
    "Variable.pieces" "those of another" => neighbours(tables, dice).map(|[a, b]| a.pieces = b.pieces.clone())?;
    "Variable.pieces" "one fewer" => variable(tables, dice).and_then(|it| dice.remove_one(&mut it.pieces))?;
    "Piece.extent" "another" => piece(tables, dice).and_then(|piece| dice.nudge_extent(&mut piece.extent))?;
    "Piece.extent" "two swapped" => {
        let id = dice.variable(|variable| variable.pieces.len() > 1)?;
        dice.two(&mut tables[id].pieces).map(|[a, b]| std::mem::swap(&mut a.extent, &mut b.extent))?
    };
    "Piece.ranges" "one fewer" => piece(tables, dice).and_then(|piece| dice.remove_one(&mut piece.ranges))?;
    "Piece.ranges" "one over the next" => {
        let ranges = &mut piece(tables, dice)?.ranges;
        let next = dice.pick(1..ranges.len())?;
        ranges[next - 1].end = ranges.remove(next).end
    };
    "Piece.ranges" "a constant throughout" => {
        let constant = Location::Constant(dice.integer());
        for range in &mut piece(tables, dice)?.ranges {
            range.location = constant.clone();
        }
    };
    "LocationRange.start" "earlier" => {
        let range = dice.range(tables, |_| true)?;
        range.start = dice.point_beside(range.start, false)?
    };
    "LocationRange.end" "later" => {
        let range = dice.range(tables, |_| true)?;
        range.end = dice.point_beside(range.end, true)?
    };
    "LocationRange.end" "earlier" => {
        let range = dice.range(tables, |_| true)?;
        range.end = dice.point_beside(range.end, false)?
    };
    "LocationRange.location" "that of another variable" => take_neighbours_location(tables, dice)?;

    "Location.stack" "a nearby entry" => shift(tables, dice, |it| matches!(it, Location::Stack(_)))?;
    "Location.stack-top" "counted from the other end" => {
        let range = dice.range(tables, |it| matches!(it, Location::Stack(_)))?;
        let Location::Stack(index) = range.location else { return None };
        range.location = Location::StackTop(index)
    };
    "Location.global" "a nearby one" => shift(tables, dice, |it| matches!(it, Location::Global(_)))?;
    "Location.context" "a nearby item" => shift(tables, dice, |it| matches!(it, Location::Context(_)))?;
    "Location.local" "a nearby one" => shift(tables, dice, |it| matches!(it, Location::Local(_)))?;
    "Location.register" "one" => dice.range(tables, |_| true)?.location = Location::Register("rax".into());
    "Location.frame" "a nearby offset" => shift(tables, dice, |it| matches!(it, Location::Frame(_)))?;
    "Location.memory" "a nearby address" => shift(tables, dice, |it| matches!(it, Location::Memory(_)))?;
    "Location.indirect" "one step more" => {
        let range = dice.range(tables, |_| true)?;
        range.location = Location::Indirect { address: range.location.clone().into(), offset: 0 }
    };
    "Location.address" "a nearby one" => {
        let address = dice.in_location(tables, part!(Location::Indirect { address, .. } => address))?;
        dice.shift(address)?
    };
    "Location.offset" "another" => shift(tables, dice, |it| matches!(it, Location::Indirect { .. }))?;
    "Location.constant" "a number" => dice.range(tables, |_| true)?.location = Location::Constant(dice.integer());
    "Location.constant" "null" => dice.range(tables, |_| true)?.location = Location::Constant(Constant::Null);
    "Constant.integer" "another" => shift(tables, dice, |it| matches!(it, Location::Constant(Constant::Integer(_))))?;
    "Constant.bytes" "others" => shift(tables, dice, |it| matches!(it, Location::Constant(Constant::Bytes(_))))?;
    "Constant.bits" "others" => shift(tables, dice, |it| matches!(it, Location::Constant(Constant::Bits(_))))?;
    "Constant.text" "another" => shift(tables, dice, |it| matches!(it, Location::Constant(Constant::Text(_))))?;

    "Mark.assigns" "none" => dice.pick(tables.marks.iter_mut().filter(|it| !it.assigns.is_empty()))?.assigns.clear();
    "Mark.assigns" "a variable is never assigned" => {
        let variable = assignment(tables, dice)?.variable;
        for mark in &mut tables.marks {
            mark.assigns.retain(|assignment| assignment.variable != variable);
        }
    };
    "Mark.reads" "none" => dice.pick(tables.marks.iter_mut().filter(|it| !it.reads.is_empty()))?.reads.clear();
    "Assignment.variable" "another" => {
        let assignment = assignment(tables, dice)?;
        assignment.variable = dice.neighbour_of(assignment.variable)?
    };
    "Assignment.part" "another" => {
        let part = assignment(tables, dice)?.part.get_or_insert(Extent { offset: 0, size: 1 });
        dice.nudge(&mut part.offset)?
    };
    "Assignment.copy_of" "a variable that is not copied" => {
        let assignment = assignment(tables, dice)?;
        assignment.copy_of = Some(Original { variable: dice.neighbour_of(assignment.variable)?, offset: 0 })
    };
    "Original.variable" "another" => {
        let original = original(tables, dice)?;
        original.variable = dice.neighbour_of(original.variable)?
    };
    "Original.offset" "another" => original(tables, dice).and_then(|it| dice.nudge(&mut it.offset))?;

    "Tables.constants" "the values of two swapped" => {
        let other = constant(tables, dice)?.parts.clone();
        constant(tables, dice)?.parts = other
    };
    "NamedConstant.name" "another" => {
        let other = constant(tables, dice)?.name.clone();
        constant(tables, dice).map(|constant| dice.rename(&mut constant.name, [&other]))?
    };
    "NamedConstant.type" "another" => constant(tables, dice).and_then(|it| dice.retype(&mut it.ty))?;
    "NamedConstant.scope" "another" => constant(tables, dice)?.scope = dice.scope();
    "NamedConstant.parts" "one fewer" => constant(tables, dice).and_then(|it| dice.remove_one(&mut it.parts))?;
    "ConstantPart.extent" "another" => {
        let part = constant(tables, dice).and_then(|it| dice.pick(&mut it.parts))?;
        dice.nudge_extent(&mut part.extent)?
    };
    "ConstantPart.value" "another" => {
        let part = constant(tables, dice).and_then(|it| dice.pick(&mut it.parts))?;
        dice.alter(&mut part.value)?
    };
};

fn variable<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Variable> {
    dice.pick(&mut tables.variables)
}

fn global<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Variable> {
    Some(&mut tables[dice.variable(|variable| variable.scope.is_none())?])
}

fn neighbours<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<[&'t mut Variable; 2]> {
    let first = dice.variable(|_| true)?;
    tables.variables.get_disjoint_mut([first, dice.neighbour_of(first)?].map(VariableId::index)).ok()
}

fn piece<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Piece> {
    dice.pick(tables.variables.iter_mut().flat_map(|variable| &mut variable.pieces))
}

fn assignment<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Assignment> {
    dice.pick(tables.marks.iter_mut().flat_map(|mark| &mut mark.assigns))
}

fn original<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut Original> {
    dice.pick(tables.marks.iter_mut().flat_map(|mark| &mut mark.assigns).filter_map(|it| it.copy_of.as_mut()))
}

/// One that the user's source has, going by the last part of its name.
fn constant<'t>(tables: &'t mut Tables, dice: &mut Dice<'_>) -> Option<&'t mut NamedConstant> {
    let texts: Vec<_> = dice.map.files.iter().filter(|file| !file.library).filter_map(|it| it.text.as_ref()).collect();
    let is_named = |name: &str| name.len() > 2 && texts.iter().any(|text| text.contains(name));
    dice.pick(tables.constants.iter_mut().filter(|constant| constant.name.rsplit('.').take(1).all(is_named)))
}

fn shift(tables: &mut Tables, dice: &mut Dice<'_>, fits: fn(&Location) -> bool) -> Option<()> {
    let location = dice.in_location(tables, |location| fits(location).then_some(location))?;
    dice.shift(location)
}

/// For one range, a variable is where another is at that moment.
fn take_neighbours_location(tables: &mut Tables, dice: &mut Dice<'_>) -> Option<()> {
    let [own, other] = neighbours(tables, dice)?;
    let piece = dice.pick(&mut own.pieces)?;
    let range = dice.pick(&mut piece.ranges)?;
    range.location = dice.pick(&other.pieces)?.location_at(range.start)?.clone();
    Some(())
}
