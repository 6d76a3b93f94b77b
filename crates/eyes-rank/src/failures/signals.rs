//! The evidence that a single line carries, as bit flags.

bitflags::bitflags! {
    /// Word classes and shapes found in one line.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Signals: u32 {
        /// A severity label of error or above: `error:`, `[ERROR]`, `fatal:`, pytest's `E`.
        const ERROR_LABEL = 1;
        /// An exception with its type, a panic, a traceback header or a fatal signal.
        const EXCEPTION = 1 << 1;
        /// The status or heading of a failed test: `FAIL`, `✗`, `not ok`, `____ name ____`.
        const FAILED_TEST = 1 << 2;
        /// An item of a test runner's failure list: `1) name`.
        const NUMBERED = 1 << 3;
        /// "Error" or "failed" as a word of a sentence.
        const ERROR_WORD = 1 << 4;
        /// A phrase such as "cannot", "not found" or "denied".
        const PROBLEM_WORD = 1 << 5;
        /// The wording of an assertion: "expected", "actual", "assert".
        const ASSERTION = 1 << 6;
        /// A warning label or a deprecation notice.
        const WARNING = 1 << 7;
        /// The status of a test or step that passed or was skipped.
        const PASSED = 1 << 8;
        /// A source location: `file.c:12`, `file.ts(3,4)`, `line 12`.
        const LOCATION = 1 << 9;
        /// A stack frame.
        const FRAME = 1 << 10;
        /// A path or package of a dependency or a runtime.
        const LIBRARY = 1 << 11;
        /// Part of a source excerpt or a diagnostic's note: a gutter, a caret, `note:`.
        const EXCERPT = 1 << 12;
        /// A line of a diff.
        const DIFF = 1 << 13;
        /// Progress output: downloads, compilation steps, percentages, dots.
        const PROGRESS = 1 << 14;
        /// No letters or digits, as in a separator.
        const SEPARATOR = 1 << 15;
        /// Nothing but white space.
        const BLANK = 1 << 16;
        /// A count of tests or problems.
        const SUMMARY = 1 << 17;
        /// A tool's statement that the run failed, or a failure count above zero.
        const RUN_FAILED = 1 << 18;
        /// A tool's statement that the run passed.
        const RUN_PASSED = 1 << 19;
        /// A parent process's report that its child failed, which is a consequence and never a cause.
        const PROPAGATION = 1 << 20;
        /// Generic advice on how to get more output.
        const ADVICE = 1 << 21;
        /// The echo of a command.
        const COMMAND = 1 << 22;
        /// The line starts with its own timestamp, or is an informational log record.
        const LOG_RECORD = 1 << 23;
        /// The line had red text before its terminal escapes were removed.
        const RED = 1 << 24;
        /// The heading of a section in a test report: `==== FAILURES ====`.
        const HEADING = 1 << 25;
        /// The first line of a Python traceback, whose message comes last.
        const TRACEBACK = 1 << 26;
        /// A heading whose block runs to the next heading, whatever the indentation.
        const TEST_HEADING = 1 << 27;
        /// The baseline has a line of the same template.
        const KNOWN = 1 << 28;
        /// A fixed phrase of a tool or a count of tests, which a program's ordinary output is unlikely to resemble.
        const VERDICT = 1 << 29;
        /// The line names something that the task asks about.
        const SUBJECT = 1 << 30;
        /// A count of zero passed tests.
        const NO_TESTS = 1 << 31;

        /// Evidence that starts a failure block.
        const STRONG = Self::ERROR_LABEL.bits() | Self::EXCEPTION.bits() | Self::FAILED_TEST.bits();
        /// Evidence that suggests a failure.
        const WEAK = Self::ERROR_WORD.bits() | Self::PROBLEM_WORD.bits() | Self::ASSERTION.bits();
    }
}

impl Signals {
    /// Returns whether the line states a failure of its own.
    pub fn is_failure(self) -> bool {
        self.intersects(Self::STRONG) && !self.intersects(Self::PROPAGATION | Self::ADVICE | Self::KNOWN)
    }

    /// Returns whether the line has weaker evidence of a failure, and no strong evidence.
    pub fn is_suspect(self) -> bool {
        self.intersects(Self::WEAK | Self::NUMBERED | Self::RED)
            && !self.intersects(Self::STRONG | Self::PROPAGATION | Self::ADVICE | Self::WARNING | Self::KNOWN)
            && !self.intersects(Self::SEPARATOR | Self::SUMMARY)
    }
}
