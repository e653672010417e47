//! How a message names an option.

/// The way in which an interface names options.
///
/// Errors, notes and help are written once, with each option in backticks as the manual names it: `` `--max-order` ``,
/// or with a value `` `--genes-in columns` ``. Each interface then shows it as its own users type it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Spelling {
    /// As flags: `--genes-in columns`.
    Command,
    /// As keywords: `genes_in="columns"`.
    Python,
    /// As fields: `genes_in = columns`.
    #[default]
    Rust,
}

impl Spelling {
    /// `text` with each option in this spelling.
    pub fn apply(self, text: &str) -> String {
        let mut spelt = String::new();
        let mut rest = text;
        while let Some((before, from_option)) = rest.split_once("`--")
            && let Some((option, after)) = from_option.split_once('`')
        {
            spelt.push_str(before);
            spelt.push_str(&self.option(option));
            rest = after;
        }
        spelt + rest
    }

    /// Spells `genes-in` or `genes-in columns`.
    fn option(self, option: &str) -> String {
        let (flag, value) = match option.split_once(' ') {
            Some((flag, value)) => (flag, Some(value)),
            None => (option, None),
        };
        let name = match flag {
            // The word belongs to the language.
            "lambda" if self == Self::Python => "lambda_".to_owned(),
            _ => flag.replace('-', "_"),
        };
        match (self, value) {
            (Self::Command, _) => format!("--{option}"),
            (_, None) => format!("`{name}`"),
            (Self::Rust, Some(value)) => format!("`{name} = {value}`"),
            // A number or a placeholder, such as M, takes no quotes.
            (Self::Python, Some(value)) if value.starts_with(char::is_lowercase) => format!("`{name}=\"{value}\"`"),
            (Self::Python, Some(value)) => format!("`{name}={value}`"),
        }
    }
}

#[test]
fn each_interface_has_its_own_spelling() {
    let text = "`kept` is 0. Pass `--genes-in columns`, `--edges M` or a larger `--lambda`";
    let spelt = [Spelling::Command, Spelling::Python, Spelling::Rust].map(|spelling| spelling.apply(text));
    assert_eq!(spelt[0], "`kept` is 0. Pass --genes-in columns, --edges M or a larger --lambda");
    assert_eq!(spelt[1], "`kept` is 0. Pass `genes_in=\"columns\"`, `edges=M` or a larger `lambda_`");
    assert_eq!(spelt[2], "`kept` is 0. Pass `genes_in = columns`, `edges = M` or a larger `lambda`");
}
