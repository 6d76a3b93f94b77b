//! Linear notation for MathML fractions, roots, limits and tables: `(a+b)/2`, `√(x)`, `root(8, 3)`.

/// Deeper elements contribute their symbols without operators.
const MAX_OPEN: usize = 64;

/// The open elements of a formula.
#[derive(Default)]
pub struct Formula {
    open: Vec<OpenElement>,
    excess_depth: usize,
}

struct OpenElement {
    /// The operators before the second child and before each later child.
    separators: [&'static str; 2],
    /// Whether a compound child needs parentheses.
    groups_children: bool,
    child_count: usize,
    closing: &'static str,
}

impl Formula {
    /// Returns the operators to emit before the content of the element `name`.
    pub fn open_element(&mut self, name: &str) -> [&'static str; 2] {
        if name == "math" {
            *self = Formula::default();
        } else if self.open.is_empty() {
            return [""; 2];
        } else if self.open.len() == MAX_OPEN {
            self.excess_depth += 1;
            return [""; 2];
        }
        let mut separator = "";
        let mut is_operand = false;
        if let Some(parent) = self.open.last_mut() {
            if parent.child_count > 0 {
                separator = parent.separators[usize::from(parent.child_count > 1)];
            }
            is_operand = parent.groups_children;
            parent.child_count += 1;
        }
        let (opening, closing) = match name {
            "msqrt" => ("√(", ")"),
            "mroot" => ("root(", ")"),
            "mn" | "mi" | "mo" => ("", ""),
            _ if is_operand => ("(", ")"),
            "mfrac" => (" ", " "),
            "munderover" => ("", " "),
            _ => ("", ""),
        };
        let separators = match name {
            "mfrac" => ["/"; 2],
            "mroot" | "mtr" => [", "; 2],
            "mtable" => ["; "; 2],
            "munderover" => ["_", "^"],
            _ => [""; 2],
        };
        let groups_children = matches!(name, "mfrac" | "munderover");
        self.open.push(OpenElement { separators, groups_children, child_count: 0, closing });
        [separator, opening]
    }

    /// Returns the operator to emit after the content of the element `name`.
    pub fn close_element(&mut self, name: &str) -> &'static str {
        if name == "math" {
            *self = Formula::default();
        } else if self.excess_depth > 0 {
            self.excess_depth -= 1;
            return "";
        }
        self.open.pop().map_or("", |open| open.closing)
    }
}
