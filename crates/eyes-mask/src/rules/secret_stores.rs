//! Commands that store a named secret or setting: `pulumi config set --secret NAME VALUE`.

use std::ops::Range;

use super::classification::{is_password_like, is_secret};
use super::commands::{find_value_after_separator, parse_arguments};
use super::names::{Confidence, Name};
use super::prose::is_description;
use super::values::{StringLiteral, mask_password};
use super::{LineContext, MAX_LOOKAROUND, Rule};
use crate::bytes::{WordSet, contains, get_byte, is_blank, scan_backward, skip_trivia, slice_before, slice_from};

pub const RULES: &[(&[&str], Rule)] = &[
    (&["user-secrets set "], |line, command| mask_operand(line, command.end, 1)),
    (&["vault encrypt_string "], |line, command| mask_operand(line, command.end, 0)),
    (&["pulumi config set "], mask_pulumi_secret),
    (&[" secrets set ", "vault kv put ", "vault kv patch "], mask_assigned_operands),
];

/// The flags of these commands that take a value.
static VALUE_FLAGS: WordSet = WordSet::new(
    "-p --project --id -c --configuration -s --stack --cwd --config-file --type -n --name --stdin-name --output
     --vault-id --encrypt-vault-id --vault-password-file --vault-pass-file --profile",
);

/// Returns the argument with this `index` from `at`, not counting flags and their values, unless it is a word of a sentence.
fn find_operand(text: &[u8], at: usize, index: usize) -> Option<StringLiteral> {
    let mut follows_flag = false;
    let mut operands = parse_arguments(text, at).filter(|(start, argument)| {
        let is_flag_value = std::mem::replace(&mut follows_flag, VALUE_FLAGS.contains(&text[*start..argument.end]));
        !is_flag_value && text[*start] != b'-'
    });
    let (_, operand) = operands.nth(index)?;
    let value = &text[operand.inner.clone()];
    let ends_operands = b"\0-#&|;`\"'".contains(&get_byte(text, skip_trivia(text, operand.end)));
    let is_quoted = operand.end > operand.inner.end;
    (is_quoted || is_password_like(value) || ends_operands && value.len() >= 4 && !is_description(value))
        .then_some(operand)
}

fn mask_operand(line: &mut LineContext<'_>, at: usize, index: usize) {
    if let Some(operand) = find_operand(line.text, at, index) {
        mask_password(line, operand.inner);
    }
}

fn mask_pulumi_secret(line: &mut LineContext<'_>, command: Range<usize>) {
    let text = line.text;
    if contains(slice_from(text, command.end, 4 * MAX_LOOKAROUND), "--secret")
        && parse_arguments(text, command.end).any(|(_, argument)| &text[argument.inner] == b"--secret")
    {
        mask_operand(line, command.end, 1);
    }
}

/// Masks each value in `fly secrets set NAME=VALUE` that looks like a password, whatever its name.
fn mask_assigned_operands(line: &mut LineContext<'_>, command: Range<usize>) {
    let text = line.text;
    for (start, argument) in parse_arguments(text, command.end) {
        if text[start] != b'-'
            && let Some(value) = find_value_after_separator(text, argument.inner, b'=')
            && is_password_like(&text[value.clone()])
        {
            mask_password(line, value);
        }
    }
}

/// Returns whether `name` is Pulumi's `--secret`, which takes no value.
pub fn is_boolean_flag(text: &[u8], name: &Name) -> bool {
    &text[name.range.clone()] == b"--secret"
        && get_byte(text, name.range.end) == b' '
        && contains(slice_before(text, name.range.start, MAX_LOOKAROUND), "pulumi ")
}

/// Masks the value in `config set NAME VALUE`, `kv put NAME VALUE` and `git config NAME VALUE`. `closed` is the offset
/// after `name` and its closing quote.
pub fn mask_setting_value(line: &mut LineContext<'_>, name: &Name, closed: usize) {
    let text = line.text;
    if name.class.confidence >= Confidence::Possible
        && follows_set_command(text, name.range.start)
        // The word after an unknown flag may be that flag's value.
        && get_byte(text, skip_trivia(text, closed)) != b'-'
        && let Some(operand) = find_operand(text, closed, 0)
        && is_secret(&text[operand.inner.clone()], name.class)
    {
        line.mask(operand.inner, name.class.kind);
    }
}

/// Returns whether the argument that contains `name_start` is the first operand of a command that stores a value.
fn follows_set_command(text: &[u8], name_start: usize) -> bool {
    static STORES: WordSet =
        WordSet::new("config configure conf secret secrets kv env variable variables settings etcdctl dotenv");
    let argument_start = scan_backward(text, name_start, 96, |byte| !is_blank(byte));
    // In `NAME=[token]`, the keyword is in the value.
    if text[argument_start..name_start].iter().any(|byte| b"=[".contains(byte)) {
        return false;
    }
    let before = slice_before(text, argument_start, 96);
    let mut words = before.rsplit(|&byte| is_blank(byte)).filter(|word| !matches!(word, [] | [b'-', ..]));
    match words.next() {
        Some(b"set" | b"put") => words.next().is_some_and(|store| STORES.contains(store)),
        Some(b"config") => words.next().is_some_and(|program| program.ends_with(b"git")),
        Some(b"config:set" | b"env:set" | b"secrets:set") => true,
        _ => false,
    }
}
