//! Passwords on command lines and in the dialogues of protocols, where no name says what they are.

use std::ops::Range;

use super::classification::{is_complex_password, is_password_like};
use super::http::mask_cookies;
use super::prose::is_description;
use super::values::{StringLiteral, mask_password, parse_argument};
use super::{LineContext, MAX_LOOKAROUND, Rule, Trigger};
use crate::bytes::{
    contains, find_substring, get_byte, is_word_byte, match_any_literal, scan_backward, scan_forward, skip_trivia,
    slice_before, slice_from,
};

pub const RULES: &[(&[&str], Rule)] = &[
    (&[" -u ", "--user ", "--user=", "--proxy-user ", "--auth ", "--creds ", "--creds="], mask_user_flag),
    (&[" -u ", "--user ", "--username "], mask_password_after_user),
    (&[" /user:"], mask_net_use_password),
    (&["chpasswd", "sudo -S", "password-stdin", "passwd --stdin", "--with-token"], mask_piped_password),
    (&["ConvertTo-SecureString", "gh secret set", "password_hash("], mask_piped_password),
    (&["gcloud secrets ", "docker secret create", "podman secret create"], mask_piped_password),
    (&["wrangler secret put", "vault encrypt_string", "pulumi config set --secret"], mask_piped_password),
    (&["--from-literal"], mask_from_literal_flag),
    (&["WIFI:"], mask_wifi_code),
    (&[" LOGIN "], mask_imap_login),
    (&["login: ", "credentials: ", "creds: ", "/pw: "], mask_slash_separated_password),
    (&["::add-mask::"], |line, command| mask_password(line, command.end..parse_argument(line.text, command.end).end)),
];

/// How a program receives its password.
enum PasswordArgument {
    /// Joined to the flag, since the word after the bare flag is something else: `-pabc`.
    Joined(&'static str),
    /// After one of these flags, joined or not.
    After(&'static [&'static str]),
    /// After each of these flags, in either case and never joined, as on Windows.
    Switch(&'static [&'static str]),
    /// After this byte in the argument of one of these flags: `-U user%abc`.
    Within(&'static [&'static str], u8),
    /// As the argument with this number, flags aside, or its part after this byte.
    Position(usize, Option<u8>),
    /// Likewise, where the program's name is never part of a sentence, so that a plain word counts too.
    Operand(usize),
    Cookies,
}

/// The comma-separated names of programs, and how they receive a password.
pub struct Program(&'static str, PasswordArgument);

static PROGRAMS: [Program; 29] = [
    Program(
        "mysql,mysqldump,mysqladmin,mysqlimport,mysqlcheck,mysqlsh,mariadb,mariadb-dump,7z ,7za,unrar,rar ",
        PasswordArgument::Joined("-p"),
    ),
    Program(
        "sshpass,mongo,mongosh,mongodump,mongorestore,mongoexport,mongoimport,cqlsh,useradd,usermod,xfreerdp",
        PasswordArgument::After(&["-p", "/p:"]),
    ),
    Program(
        "docker login,podman login,registry login,az login,oc login,cf login,skopeo login",
        PasswordArgument::After(&["-p"]),
    ),
    Program("sqlcmd,ipmitool,mosquitto_pub,mosquitto_sub,zip,unzip,bcp", PasswordArgument::After(&["-P"])),
    Program("redis-cli,valkey-cli", PasswordArgument::After(&["-a"])),
    Program("ldapsearch,ldapadd,ldapmodify,ldapdelete,ldapwhoami,ldappasswd", PasswordArgument::After(&["-w"])),
    Program("snmpwalk,snmpget,snmpset,snmpbulkwalk", PasswordArgument::After(&["-c", "-A", "-X"])),
    Program("openssl enc", PasswordArgument::After(&["-k", "-K"])),
    Program("openssl", PasswordArgument::Within(&["-pass", "-passin", "-passout", "-password"], b':')),
    Program("ssh-keygen", PasswordArgument::After(&["-N", "-P"])),
    Program("smbclient,rpcclient", PasswordArgument::Within(&["-U"], b'%')),
    Program("lftp", PasswordArgument::Within(&["-u"], b',')),
    Program("curl", PasswordArgument::Within(&["-u", "-U", "-su", "-sSu", "-ku"], b':')),
    Program("curl", PasswordArgument::Cookies),
    Program("htpasswd -b,htpasswd -cb", PasswordArgument::Position(2, None)),
    Program("htpasswd -nb,wpa_passphrase,net user", PasswordArgument::Position(1, None)),
    Program("ConvertTo-SecureString,vault login", PasswordArgument::Position(0, None)),
    Program("ConvertTo-SecureString", PasswordArgument::Switch(&["-String"])),
    Program("snmp-server community,isakmp key,tacacs-server key,radius-server key", PasswordArgument::Operand(0)),
    Program("rabbitmqctl add_user,rabbitmqctl change_password", PasswordArgument::Operand(1)),
    Program("ACL SETUSER", PasswordArgument::After(&[">"])),
    Program("mc alias set", PasswordArgument::Operand(3)),
    Program("stats auth", PasswordArgument::Position(0, Some(b':'))),
    Program("sqlplus,expdp,impdp", PasswordArgument::Position(0, Some(b'/'))),
    Program("psexec,psexec64,paexec", PasswordArgument::Switch(&["-p", "/p"])),
    Program("schtasks,taskkill,tasklist,systeminfo", PasswordArgument::Switch(&["/p", "/rp", "-p", "-rp"])),
    Program(
        "gh secret set,keyvault secret set",
        PasswordArgument::After(&["--body=", "--body", "-b", "--value=", "--value"]),
    ),
    Program("mysqladmin", PasswordArgument::After(&["password"])),
    Program("nmcli", PasswordArgument::Switch(&["password", "wifi-sec.psk"])),
];

pub(super) fn list_triggers() -> impl Iterator<Item = (&'static str, Trigger)> {
    PROGRAMS.iter().flat_map(|program| program.0.split(',').map(move |name| (name, Trigger::Program(program))))
}

/// Returns the arguments from `at` to the end of the command.
pub(super) fn parse_arguments(text: &[u8], mut at: usize) -> impl Iterator<Item = (usize, StringLiteral)> {
    let near = &text[..text.len().min(at + 8 * MAX_LOOKAROUND)];
    let next = move || {
        let start = skip_trivia(near, at);
        let word = parse_argument(near, start);
        at = match_any_literal(near, word.end, &[",\"", ",'"])
            .map_or_else(|| scan_forward(near, word.end, |byte| byte != b' '), |end| end - 1);
        (start < near.len() && !b"|;&".contains(&near[start]) && at > start).then_some((start, word))
    };
    std::iter::from_fn(next).take(32)
}

impl Program {
    pub(super) fn mask_password_argument(&self, line: &mut LineContext<'_>, name: Range<usize>) {
        let text = line.text;
        let has_flag = contains(&text[name.clone()], " -");
        let name_end =
            if has_flag { name.end + scan_forward(slice_from(text, name.end, 4), 0, is_word_byte) } else { name.end };
        let name_end = match_any_literal(text, name_end, &[".exe"]).unwrap_or(name_end);
        // `["mysql", "-pabc"]`
        let list = match_any_literal(text, name_end, &["\",", "',"]);
        // A path in quotes.
        let name_end =
            match_any_literal(text, name_end, &["\" "]).filter(|_| name_end > name.end).map_or(name_end, |end| end - 1);
        let is_spaced = get_byte(text, name_end) == b' ' || text[name.end - 1] == b' ';
        if !is_spaced && list.is_none() {
            return;
        }
        let mut position = 0;
        for (start, word) in parse_arguments(text, list.unwrap_or(name_end)) {
            let whole = &text[word.inner.clone()];
            let find_flag_value = |flags: &[&str]| {
                let flag = flags
                    .iter()
                    .find(|flag| whole == flag.as_bytes())
                    .or(flags.iter().find(|flag| whole.starts_with(flag.as_bytes())))?;
                let joined = word.inner.start + flag.len();
                if joined < word.inner.end && word.end > word.inner.end {
                    return Some(joined..word.inner.end);
                }
                let next = if joined < word.inner.end {
                    joined
                } else {
                    match_any_literal(text, word.end, &[","]).unwrap_or(word.end)
                };
                let value = parse_argument(text, skip_trivia(text, next)).inner;
                (value.start == joined || get_byte(text, value.start) != b'-').then_some(value)
            };
            let found = match self.1 {
                PasswordArgument::Joined(flag) => {
                    find_flag_value(&[flag]).filter(|_| whole != flag.as_bytes() && !whole.starts_with(b"-pass"))
                }
                PasswordArgument::After(flags) => find_flag_value(flags),
                PasswordArgument::Switch(flags) => {
                    (flags.iter().any(|flag| whole.eq_ignore_ascii_case(flag.as_bytes())))
                        .then(|| parse_argument(text, skip_trivia(text, word.end)).inner)
                        .filter(|value| !matches!(whole[0], b'-' | b'/') || get_byte(text, value.start) != whole[0])
                }
                PasswordArgument::Within(flags, separator) => {
                    find_flag_value(flags).and_then(|value| find_value_after_separator(text, value, separator))
                }
                PasswordArgument::Position(expected_index, separator)
                    if !matches!(text[start], b'-' | b'/')
                        || position == 0 && expected_index == 2 && text[start] == b'/' =>
                {
                    position += 1;
                    // The program's name also occurs in sentences.
                    let is_command = has_flag
                        || word.end > word.inner.end
                        || separator.is_some()
                        || is_password_like(whole)
                        || text[word.end..].starts_with(b" /add");
                    let value = (position == expected_index + 1 && is_command).then(|| word.inner.clone());
                    separator.map_or(value.clone(), |separator| find_value_after_separator(text, value?, separator))
                }
                // A lone digit names a router's encoding.
                PasswordArgument::Operand(expected_index) if text[start] != b'-' && !matches!(whole, [b'0'..=b'9']) => {
                    position += 1;
                    (position == expected_index + 1).then(|| word.inner.clone())
                }
                PasswordArgument::Position(..) | PasswordArgument::Operand(_) => None,
                PasswordArgument::Cookies => {
                    if let Some(value) = find_flag_value(&["-b"]) {
                        mask_cookies(line, value.start);
                    }
                    None
                }
            };
            if let Some(mut value) = found {
                if let PasswordArgument::Position(_, Some(b'/')) = self.1 {
                    value.end =
                        memchr::memrchr(b'@', &text[value.clone()]).map_or(value.end, |sign| value.start + sign);
                }
                mask_password(line, value);
                // What follows the password of `sshpass` is another command, with its own `-p`.
                if !matches!(
                    self.1,
                    PasswordArgument::After([_, _, _] | ["-N", _])
                        | PasswordArgument::Switch(["/p", ..])
                        | PasswordArgument::Within(..)
                ) {
                    return;
                }
            }
            if whole == b"ssh" || whole == b"scp" {
                return;
            }
        }
    }
}

pub(super) fn find_value_after_separator(text: &[u8], value: Range<usize>, separator: u8) -> Option<Range<usize>> {
    let start = value.start + memchr::memchr(separator, &text[value.clone()])? + 1;
    let is_reference = match_any_literal(text, value.start, &["env:", "file:"]).is_some();
    let inner = parse_argument(text, start).inner;
    (!is_reference).then_some(if inner.start > start { inner } else { start..value.end })
}

/// Masks the secret in `-u user:password`, on a line that continues a command or of a program that is not listed.
fn mask_user_flag(line: &mut LineContext<'_>, flag: Range<usize>) {
    let text = line.text;
    let value = parse_argument(text, flag.end).inner;
    let Some(password) = find_value_after_separator(text, value.clone(), b':') else { return };
    let secret = &text[password.clone()];
    // Containers take `-u user:group`.
    let is_group = secret.iter().all(|&byte| byte.is_ascii_lowercase() || byte == b'-') && flag.start > 8
        || text[value.start].is_ascii_digit();
    // `date -u +%H:%M` and `git add -u :/`
    let is_other_flag = text[value.start] == b'+' || secret == b"/";
    if !is_group && !is_other_flag && !secret.starts_with(b"//") {
        mask_password(line, password);
    }
}

/// Masks the secret in `-u user -p password`, for a program that is not listed.
fn mask_password_after_user(line: &mut LineContext<'_>, flag: Range<usize>) {
    let text = line.text;
    let Some(start) = match_any_literal(text, parse_argument(text, flag.end).end, &[" -p "]) else { return };
    let password = parse_argument(text, start).inner;
    // After the `-p` of MySQL's clients comes the name of a database.
    let command = slice_before(text, flag.start, MAX_LOOKAROUND);
    if is_complex_password(&text[password.clone()]) && !contains(command, "mysql") && !contains(command, "mariadb") {
        mask_password(line, password);
    }
}

/// Masks the secret in `net use Z: \\nas\a /user:bob abc` and in `net use Z: \\nas\a abc /user:bob`.
fn mask_net_use_password(line: &mut LineContext<'_>, flag: Range<usize>) {
    let text = line.text;
    if !contains(slice_before(text, flag.start, MAX_LOOKAROUND), " use ") {
        return;
    }
    let previous = scan_backward(text, flag.start, MAX_LOOKAROUND, |byte| byte != b' ');
    let share = scan_backward(text, previous.saturating_sub(1), MAX_LOOKAROUND, |byte| byte != b' ');
    if text[share..].starts_with(b"\\\\") && previous < flag.start && text[previous] != b'/' {
        mask_password(line, previous..flag.start);
    } else if let Some((_, word)) = parse_arguments(text, flag.end).nth(1).filter(|(start, _)| text[*start] != b'/') {
        mask_password(line, word.inner);
    }
}

/// Masks the secret in `echo abc | sudo -S ...`.
fn mask_piped_password(line: &mut LineContext<'_>, reader: Range<usize>) {
    let text = line.text;
    if let Some(string) = find_piped_string(text, reader.start) {
        return mask_password(line, string);
    }
    let before = slice_before(text, reader.start, MAX_LOOKAROUND);
    let writers = ["echo ", "printf "].into_iter();
    let writer_end =
        writers.filter_map(|writer| Some(memchr::memmem::rfind(before, writer.as_bytes())? + writer.len())).max();
    let Some(writer_end) = writer_end.filter(|&end| before[end..].contains(&b'|')) else { return };
    let start = reader.start - before.len() + writer_end;
    let options = ["-n ", "-e ", "%s ", "'%s' ", "\"%s\" ", "'%s\\n' ", "\"%s\\n\" "];
    let value = parse_argument(text, match_any_literal(text, start, &options).unwrap_or(start)).inner;
    let is_pair = text[reader].starts_with(b"chpasswd");
    if let Some(password) = if is_pair { find_value_after_separator(text, value, b':') } else { Some(value) } {
        mask_password(line, password);
    }
}

/// Finds the string in PowerShell's `"abc" | reader`, unless it is the argument of a preceding command.
fn find_piped_string(text: &[u8], reader: usize) -> Option<Range<usize>> {
    let before = slice_before(text, reader, MAX_LOOKAROUND);
    let [rest @ .., quote @ (b'"' | b'\'')] = before.trim_ascii_end().strip_suffix(b"|")?.trim_ascii_end() else {
        return None;
    };
    let open = memchr::memrchr(*quote, rest)?;
    let base = reader - before.len();
    let is_argument = rest[..open].trim_ascii_end().last().is_some_and(u8::is_ascii_alphabetic);
    let escape = usize::from(rest.ends_with(b"\\") && rest[..open].ends_with(b"\\") && open + 1 < rest.len());
    (!is_argument).then_some(base + open + 1..base + rest.len() - escape)
}

/// Masks the secret in `kubectl create secret generic db --from-literal=name=abc`. A config map is made with the same
/// flag.
fn mask_from_literal_flag(line: &mut LineContext<'_>, flag: Range<usize>) {
    let text = line.text;
    if contains(slice_before(text, flag.start, MAX_LOOKAROUND), "create secret ")
        && let Some(start) = match_any_literal(text, flag.end, &["=", " "])
        && let Some(value) = find_value_after_separator(text, parse_argument(text, start).inner, b'=')
        && is_password_like(&text[value.clone()])
    {
        mask_password(line, value);
    }
}

/// Masks the password in the text of a Wi-Fi QR code: `WIFI:S:home;P:abc;;`.
fn mask_wifi_code(line: &mut LineContext<'_>, scheme: Range<usize>) {
    let fields = slice_from(line.text, scheme.end, MAX_LOOKAROUND);
    if let Some(start) = find_substring(fields, ";P:").map(|field| field + 3) {
        let end = (start..fields.len()).find(|&at| fields[at] == b';' && fields[at - 1] != b'\\');
        mask_password(line, scheme.end + start..scheme.end + end.unwrap_or(fields.len()));
    }
}

/// Masks the password in IMAP's `a1 LOGIN bob abc`.
fn mask_imap_login(line: &mut LineContext<'_>, command: Range<usize>) {
    let text = line.text;
    let tag = &text[scan_backward(text, command.start, 16, |byte| byte != b' ')..command.start];
    let is_tag =
        matches!(tag, [first, .., last] if first.is_ascii_alphabetic() && last.is_ascii_digit()) && tag.len() <= 6;
    if is_tag
        && text[command.clone()] == *b" LOGIN "
        && let Some((_, word)) = parse_arguments(text, command.end).nth(1).filter(|(_, word)| word.end == text.len())
    {
        mask_password(line, word.inner);
    }
}

/// Masks the secret in `Login: admin / abc`.
fn mask_slash_separated_password(line: &mut LineContext<'_>, label: Range<usize>) {
    let text = line.text;
    let user = parse_argument(text, skip_trivia(text, label.end));
    if let Some(start) = match_any_literal(text, user.end, &[" / "]) {
        let word = parse_argument(text, start);
        let password = &text[word.inner.clone()];
        let is_word = password.len() >= 4 && password.iter().all(u8::is_ascii_alphanumeric);
        if is_password_like(password) || word.end == text.len() && is_word && !is_description(password) {
            mask_password(line, word.inner);
        }
    }
}

/// Returns whether a PowerShell command such as `Read-Host` starts at `at`. It is assigned to the name at `name_start`.
pub fn is_cmdlet(text: &[u8], name_start: usize, at: usize) -> bool {
    const VERBS: &[&str] = &["Get-", "Read-", "New-", "Import-", "Invoke-", "Unprotect-", "Request-"];
    let is_variable =
        ["$", "$env:", "$script:", "$global:"].iter().any(|prefix| text[..name_start].ends_with(prefix.as_bytes()));
    match_any_literal(text, at, &["ConvertTo-", "ConvertFrom-", "Read-Host"]).is_some()
        || is_variable
            && match_any_literal(text, at, VERBS).is_some_and(|noun| get_byte(text, noun).is_ascii_alphabetic())
}
