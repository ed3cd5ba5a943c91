//! What the passes of a program's marks prove about its source.

use stackmark_map::{Mark, MarkId, Precision, SourceMap};

use crate::{ProgramCounts, SourceId, TestId};

/// What a run says of one mark.
#[derive(Clone, Copy)]
pub(super) enum Evidence {
    /// Its source ran so often here. The id is that of the counted mark, for the tests that reached it.
    Counted(u64, Option<MarkId>),
    /// The mark may be in the wrong place, or its code may have been meant as another source's.
    Doubtful { is_passed: bool },
}

/// One source of a program, with what the run says of each of its marks.
pub(super) struct Reading<'c> {
    pub program: &'c ProgramCounts,
    pub map: &'c SourceMap,
    /// The source of each of the map's files.
    pub sources: &'c [SourceId],
    pub marks: Vec<(&'c Mark, Evidence)>,
}

impl<'c> Reading<'c> {
    /// One for each source that gives the program's code.
    pub fn all_of(program: &'c ProgramCounts) -> Vec<Self> {
        if !program.same_code.is_ambiguous() {
            let map = &*program.map;
            let marks = map.marks.iter().enumerate().map(|(id, mark)| (mark, counted(program, map, id))).collect();
            return vec![Self { program, map, sources: &program.sources, marks }];
        }

        let ran = program.by_position();
        let mut readings = Vec::new();
        for (map, sources) in program.same_code.maps().iter().zip(&program.same_code_sources) {
            // The counted map is the first one, mark for mark.
            let is_counted = readings.is_empty();
            let mut marks = Vec::new();
            for (id, (mark, is_agreed)) in map.marks.iter().zip(program.same_code.agreed_marks(map)).enumerate() {
                let same_guard = program.map.marks_at(mark.position).find(|&it| program.map[it].guard == mark.guard);
                let may_be_passed = match same_guard {
                    Some(counted) => program.passes[counted.index()] > 0,
                    None => ran.contains_key(&mark.position),
                };
                let evidence = match (is_agreed, is_counted) {
                    (true, true) => counted(program, map, id),
                    (true, false) => continue,
                    (false, _) if may_be_passed || is_doubtful(program, map, mark) => {
                        Evidence::Doubtful { is_passed: may_be_passed }
                    }
                    // Code that never ran did not run for any of its sources.
                    (false, _) => Evidence::Counted(0, None),
                };
                marks.push((mark, evidence));
            }
            readings.push(Self { program, map, sources, marks });
        }
        readings
    }

    /// Whether the program ran at all. If it did not, nothing in its map casts doubt on another program's counts.
    pub fn ran(&self) -> bool {
        self.program.first_execution.is_some()
    }

    /// The tests that passed a counted mark.
    pub fn tests_at(&self, mark: MarkId) -> impl Iterator<Item = TestId> {
        self.program.reached.iter().filter(move |(_, reached)| reached[mark.index()]).map(|(test, _)| *test)
    }
}

fn counted(program: &ProgramCounts, map: &SourceMap, id: usize) -> Evidence {
    let passes = program.passes[id];
    if is_doubtful(program, map, &map.marks[id]) {
        return Evidence::Doubtful { is_passed: passes > 0 };
    }
    Evidence::Counted(passes, Some(MarkId::from_index(id)))
}

/// Whether the mark's source may have run more or less often than it was passed. In a map without lines an approximate
/// mark is still sure of its function, which is all that is counted there.
fn is_doubtful(program: &ProgramCounts, map: &SourceMap, mark: &Mark) -> bool {
    mark.approximate && map.precision != Precision::Function && program.first_execution.is_some()
}
