//! Random programs whose words fall near the limits of cells.

use fastrand::Rng;

pub struct Generator {
    rng: Rng,
    text: String,
    marks: u32,
    /// The procedures that may be inlined, and how many there are in all.
    defined: usize,
    procedures: usize,
    /// Whether to keep to what compilers emit.
    like_a_compiler: bool,
}

impl Generator {
    pub fn program(seed: u64, like_a_compiler: bool) -> String {
        let mut rng = Rng::with_seed(seed);
        let procedures = rng.usize(0..4);
        let mut this = Self { rng, text: "PROGRAM{\n".to_owned(), marks: 0, defined: 0, procedures, like_a_compiler };
        for index in 0..procedures {
            match this.rng.u8(0..4) {
                0 => {
                    let id = 4 * this.rng.i32(-65536..65536) + index as i32;
                    this.put(&format!("{} DECLMETHOD f{index}\n", if (0..4).contains(&id) { id + 4 } else { id }));
                }
                _ => this.put(&format!("DECLPROC f{index}\n")),
            }
        }
        for index in 0..procedures {
            let definition = this.pick(&["PROC", "PROCREF", "PROCINLINE", "PROCINLINE"]);
            this.procedure(&format!("f{index} {definition}"));
            this.defined += 1;
        }
        this.procedure("main PROC");
        this.text + "}END>c"
    }

    fn put(&mut self, text: &str) {
        self.text.extend([text, " "]);
    }

    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.rng.usize(..words.len())]
    }

    fn mark(&mut self) {
        self.marks += 1;
        self.put(&format!("{} MARK_LOC", self.marks));
    }

    fn procedure(&mut self, head: &str) {
        self.put(&format!("{head}:<{{"));
        self.mark();
        self.words(0);
        self.mark();
        self.put("}>\n");
    }

    fn words(&mut self, depth: u8) {
        for _ in 0..self.rng.usize(0..if depth == 0 { 9 } else { 4 }) {
            if self.rng.bool() {
                self.mark();
            }
            self.word(depth);
        }
        if self.rng.u8(..3) == 0 {
            self.mark();
        }
    }

    fn blocks(&mut self, depth: u8, delimiters: &[&str]) {
        for (index, delimiter) in delimiters.iter().enumerate() {
            if index > 0 {
                self.words(depth + 1);
            }
            self.put(delimiter);
        }
        self.put("\n");
    }

    /// Code of exactly this many bytes.
    fn filler(&mut self, bytes: usize) {
        self.put(&("123456 PUSHINT ".repeat(bytes / 4) + &"INC ".repeat(bytes % 4)));
    }

    fn bits(&mut self) -> String {
        let near = [0, 8, 56, 122, 248, 500, 900, 990][self.rng.usize(..8)];
        (0..near + self.rng.usize(..8)).map(|_| if self.rng.bool() { '1' } else { '0' }).collect()
    }

    fn word(&mut self, depth: u8) {
        match self.rng.u8(if depth < 3 { 0 } else { 8 }..if self.like_a_compiler { 19 } else { 24 }) {
            0..=2 => {
                let opener = self.pick(&["IF:<{", "IFNOT:<{", "IFJMP:<{", "IFNOTJMP:<{"]);
                self.blocks(depth, &[opener, "}>"]);
            }
            3..=5 => {
                let opener = self.pick(&["IF:<{", "IFNOT:<{"]);
                self.blocks(depth, &[opener, "}>ELSE<{", "}>"]);
            }
            6 => {
                let opener = self.pick(&["REPEAT:<{", "UNTIL:<{", "AGAIN:<{", "CONT:<{"]);
                self.blocks(depth, &[opener, "}>"]);
            }
            7 => self.blocks(depth, &["WHILE:<{", "}>DO<{", "}>"]),
            8..=12 => {
                let bytes = [0, 12, 55, 114][self.rng.usize(..4)] + self.rng.usize(..14);
                self.filler(bytes);
            }
            13 => {
                let (bits, word) = (self.bits(), self.pick(&["PUSHSLICE", "STSLICECONST", "SDBEGINS", "SDBEGINSQ"]));
                self.put(&format!("b{{{bits}}} {word}"));
            }
            14 => {
                let word =
                    self.pick(&["x{AB} PUSHSLICE", "b{1} STSLICECONST", "x{12345678} SDBEGINSQ", "17 s() s3 XCHG"]);
                self.put(word);
            }
            15 => self.put("<b x{CAFE} s, b> PUSHREF"),
            16..=18 if self.procedures > 0 => {
                let index = self.rng.usize(..self.procedures);
                let word = self.pick(&["INLINECALLDICT", "INLINECALLDICT", "INLINECALLDICT", "CALLDICT"]);
                if self.like_a_compiler && index < self.defined && self.text.contains(&format!("f{index} PROC:")) {
                    return self.put(&format!("f{index} CALLDICT"));
                }
                self.mark();
                self.put(&format!("f{index} {word}"));
                self.mark();
            }
            19 => {
                let (bits, refs) = (self.bits(), "<b b> ref, ".repeat(self.rng.usize(1..4)));
                let word = self.pick(&["PUSHSLICE", "STSLICECONST"]);
                self.put(&format!("<b b{{{bits}}} s, {refs} b> <s {word}"));
            }
            20 if depth < 3 => {
                let closer =
                    self.pick(&["}>c CALLREF", "}>IFJMP", "}>CONT", "}>c PUSHREFCONT", "}>c IFREF", "}>UNTILBRK"]);
                self.blocks(depth, &["<{", closer]);
            }
            21 if depth < 3 => {
                let delimiters: [&[_]; 3] =
                    [&["TRY:<{", "}>CATCH<{", "}>"], &["IFNOT:<{", "}>ELSE:"], &["WHILEBRK:<{", "}>DO:"]];
                let index = self.rng.usize(..3);
                self.blocks(depth, delimiters[index]);
            }
            22 => {
                let word = self.pick(&["1000 ADDCONST", "-300 GEQINT", "s1 s1 XCHG", "0 ROLL", "20000 CALLDICT"]);
                self.put(word);
            }
            _ => self.put("SWAP"),
        }
    }
}
