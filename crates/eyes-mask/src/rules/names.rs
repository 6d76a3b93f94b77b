//! Classifies names by the kind of secret that they introduce, and by confidence.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{TRIGGERS, Trigger};
use crate::bytes::{
    WordSet, contains, get_byte, get_previous_byte, is_wide_lead_byte, is_word_byte, is_word_start, match_ansi_escape,
    match_any_literal, scan_backward, scan_forward, slice_before, slice_from,
};
use crate::finding::SecretKind;

/// The confidence that a name introduces a secret, which sets what its value must look like to be masked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Confidence {
    /// `key`, `password_file`: long and random.
    Weak,
    /// `pin`: four digits or more.
    Digits,
    /// `auth`, `token_github`: letters mixed with digits or symbols.
    Possible,
    /// `token`: also a long plain word.
    Likely,
    /// `password`, `api_key`: anything but code and placeholders.
    Certain,
}

/// The kind of secret that a name introduces, and the confidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct NameClass {
    pub kind: SecretKind,
    pub confidence: Confidence,
}

impl NameClass {
    pub const PASSWORD: NameClass = NameClass { kind: SecretKind::Password, confidence: Confidence::Certain };

    /// Returns this class with a confidence of at most `confidence`.
    pub fn cap_confidence(self, confidence: Confidence) -> Self {
        Self { confidence: self.confidence.min(confidence), ..self }
    }
}

/// Words that make a name secret-like.
pub struct Keyword {
    /// Separated by commas.
    words: &'static str,
    kind: SecretKind,
    /// On its own, and after a word such as `api` or `db`.
    confidences: (Confidence, Confidence),
    form: AffixRule,
}

#[derive(PartialEq)]
enum AffixRule {
    /// Also occurs inside other words (`monkey`, `bypass`), so it must start one.
    Short,
    /// May be joined to anything before it: `PGPASSWORD`.
    Long,
    /// Also takes endings: `пароля`, `şifreniz`.
    Inflected,
}

const fn define_keyword(
    kind: SecretKind,
    alone: Confidence,
    qualified: Confidence,
    form: AffixRule,
    words: &'static str,
) -> Keyword {
    Keyword { words, kind, confidences: (alone, qualified), form }
}

static KEYWORDS: [Keyword; 15] = {
    use AffixRule::*;
    use Confidence::*;
    use SecretKind::*;
    [
        define_keyword(
            Password,
            Certain,
            Certain,
            Long,
            "password,passwd,passphrase,pass phrase,passcode,pass_word,pswd,psswd,pasword,passwordsalt",
        ),
        define_keyword(
            Password,
            Certain,
            Certain,
            Short,
            "pwd,key content,psk,psw,mdp,seed phrase,seed_phrase,recovery phrase,recovery code",
        ),
        define_keyword(Password, Likely, Certain, Short, "pass,passkey,mnemonic"),
        define_keyword(
            Password,
            Certain,
            Certain,
            Long,
            "_pw,.pw,-pw,rootpw,bindpw,dbpw,userpw,adminpw,masterauth,rocommunity,rwcommunity",
        ),
        define_keyword(
            Password,
            Digits,
            Digits,
            Short,
            "pin,pincode,otp,cvv,cvc,verification code,security code,one-time code,пин-код,验证码,驗證碼,暗証番号",
        ),
        define_keyword(
            Password,
            Certain,
            Certain,
            Inflected,
            "passwort,passwörter,kennwort,kennwörter,mot de passe,mot_de_passe,mot-de-passe,motdepasse,contraseña,contrasena,contrasenya,\
             palavra-passe,wachtwoord,hasło,HASŁO,haslo,lösenord,losenord,salasana,adgangskode,kodeord,passord,jelszó,\
             jelszo,şifre,Şifre,sifre,parolă,lozinka,slaptažod,kata sandi,kata_sandi,kata laluan,mật khẩu,MẬT KHẨU,\
             mat_khau,matkhau,nenosiri,κωδικό,ΚΩΔΙΚΟ,парол,ПАРОЛ,лозинк,密码,密碼,口令,パスワード,パスフレーズ,비밀번호,\
             패스워드,암호,كلمة المرور,كلمة السر,كلمة مرور,رمز عبور,گذرواژه,پاس ورڈ,סיסמ,पासवर्ड,পাসওয়ার্ড,รหัสผ่าน",
        ),
        define_keyword(Password, Certain, Certain, Short, "senha,heslo,geslo"),
        define_keyword(Password, Likely, Certain, Short, "clave,parola,parol,sandi"),
        define_keyword(Token, Certain, Certain, Long, "secret,erlang_cookie,erlangCookie"),
        define_keyword(Token, Likely, Certain, Long, "token"),
        define_keyword(
            Token,
            Likely,
            Certain,
            Inflected,
            "secreto,secreta,segredo,segreto,geheimnis,sekret,jeton,секрет,Секрет,СЕКРЕТ,токен,Токен,ТОКЕН,密钥,秘钥,密鑰,\
             金鑰,私钥,令牌,凭证,トークン,シークレット,秘密鍵,APIキー,アクセスキー,토큰,시크릿,비밀키,API 키",
        ),
        define_keyword(
            Token,
            Possible,
            Possible,
            Short,
            "credential,creds,auth,authorization,jwt,salt,pepper,community",
        ),
        define_keyword(ApiKey, Weak, Certain, Short, "key,clé,chave,chiave,klucz,sleutel,anahtar,ключ,КЛЮЧ"),
        define_keyword(ApiKey, Weak, Certain, Long, "schlüssel,schluessel"),
        define_keyword(
            Token,
            Weak,
            Weak,
            Short,
            "signature,sig,hmac,session,sessionid,sessid,sid,csrf,xsrf,ticket,assertion,pat,webhook_id",
        ),
    ]
};

/// Before a stem, these say that it is a credential. A short stem may be joined to them: `apikey`, `dbpass`.
static QUALIFIERS: WordSet = WordSet::new(
    "api access secret private priv auth app application client consumer master admin root user db database sql mysql pg
     redis mongo smtp mail email ftp ssh ldap wifi wlan wpa vpn mqtt account storage shared preshared encryption encrypt
     decryption crypto cipher aes hmac jwt signing sign license licence subscription service server deploy webhook bot
     session refresh bearer oauth security activation recovery unseal store key require login personal validation
     become sudo network vault functions write ingest integration php phps j asp",
);

/// Before a stem, these say that it is no credential.
static NON_SECRET_PREFIXES: WordSet = WordSet::new(
    "public pub publishable primary foreign cache sort partition idempotency host routing object row translation i18n
     max min num n total eos bos pad unk sep cls cancellation cancel unexpected fastcgi uwsgi grpc scgi render first second
     low high band multi single gpio recv progress",
);

/// Before `secret`, these make it the name of a Kubernetes object: `existingSecret`, `imagePullSecret`.
static REFERENCE_PREFIXES: WordSet = WordSet::new("existing pull tls");

/// After a stem, these leave its sense as it is.
static NEUTRAL_SUFFIXES: WordSet = WordSet::new(
    "value val str string text plain plaintext raw b64 base64 hex base hash hashed enc encrypted confirm confirmation new old
     prod production dev test staging live default data code phrase db admin root user equals
     mysql postgres redis smtp mqtt wifi",
);

/// After a stem, these name something about the secret rather than the secret.
static METADATA_SUFFIXES: WordSet = WordSet::new(
    "file path dir url uri endpoint name names id ids arn ref type kind len length size count limit min max policy field label
     prompt hint placeholder title message msg error err expiry expires expiration ttl timeout lifetime age at time date env
     var header param prefix suffix format algorithm alg method mode version provider encoder encoding regex pattern required
     enabled reset changed usage index stream store manager command helper source strength server host scheme protocol rate flags exception",
);

pub fn list_triggers() -> impl Iterator<Item = (&'static str, Trigger)> {
    KEYWORDS.iter().flat_map(|keyword| keyword.words.split(',').map(move |word| (word, Trigger::Name(keyword))))
}

/// Returns whether `text` contains a keyword for a password, token or key.
pub fn contains_secret_keyword(text: &[u8]) -> bool {
    let mut found = false;
    TRIGGERS.find_triggers(text, |start, len, trigger| {
        if let Trigger::Name(keyword) = trigger {
            found |= keyword.is_whole_word(text, start..start + len);
        }
    });
    found
}

/// Calls `visit` with each secret-like name in `label`.
fn visit_names(label: &[u8], mut visit: impl FnMut(Name)) {
    TRIGGERS.find_triggers(label, |start, len, trigger| {
        if let Trigger::Name(keyword) = trigger
            && keyword.is_whole_word(label, start..start + len)
            && let Some(name) = keyword.parse_name(label, start..start + len)
        {
            visit(name);
        }
    });
}

/// Classifies a short label as a whole, such as a column header.
pub fn classify_label(label: &[u8]) -> Option<NameClass> {
    let mut best: Option<NameClass> = None;
    visit_names(label, |name| {
        let next_word = label[name.range.end..].trim_ascii().split(|&byte| byte == b' ').next().unwrap_or_default();
        if !METADATA_SUFFIXES.contains(next_word) && best.is_none_or(|best| best.confidence < name.class.confidence) {
            best = Some(name.class);
        }
    });
    best
}

/// Returns the secret-like name that ends with `range` of `text`, such as a segment of a dotted path.
pub fn find_last_name(text: &[u8], range: Range<usize>) -> Option<Name> {
    let mut last_name = None;
    visit_names(&text[range.clone()], |name| {
        if name.range.end == range.len() {
            last_name = Some(Name { range: range.start + name.range.start..range.end, ..name });
        }
    });
    last_name
}

/// A whole name, such as `spring.datasource.password`.
pub struct Name {
    pub range: Range<usize>,
    pub class: NameClass,
    /// It names several secrets, or a count of them: `tokens`.
    pub is_plural: bool,
}

fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'.'
}

/// Returns whether two adjacent letters belong to one word of an identifier. The `bP` of `dbPass` does not.
fn is_same_word(left: u8, right: u8) -> bool {
    left.is_ascii_alphabetic()
        && right.is_ascii_alphabetic()
        && !(left.is_ascii_lowercase() && right.is_ascii_uppercase())
}

/// Returns the word of an identifier or phrase that precedes `at`.
pub fn get_previous_word(text: &[u8], at: usize) -> &[u8] {
    let end = at - usize::from(matches!(get_previous_byte(text, at), b'_' | b'-' | b'.' | b' '));
    let mut start = end - usize::from(get_previous_byte(text, end).is_ascii_alphabetic());
    while start < end && end - start < 20 && is_same_word(get_previous_byte(text, start), text[start]) {
        start -= 1;
    }
    &text[start..end]
}

/// Returns whether the member `name` says where a secret is stored, as Drone's `from_secret` does.
pub fn is_reference_member(name: &[u8]) -> bool {
    static NAMES: WordSet =
        WordSet::new("from_secret from-secret fromSecret from_vault fromVault valueFrom value_from");
    NAMES.contains(name)
}

fn contains_user_field(text: &[u8]) -> bool {
    ["ser:", "ser=", "sername", "ogin", "user "].iter().any(|word| contains(text, word))
}

impl Keyword {
    /// Returns whether the match at `word` is this keyword and not a substring of another word.
    pub fn is_whole_word(&self, text: &[u8], word: Range<usize>) -> bool {
        if self.form == AffixRule::Inflected {
            return true;
        }
        let end = word.end + usize::from(get_byte(text, word.end) | 0x20 == b's');
        let ends_word = |end| !is_same_word(text[end - 1], get_byte(text, end));
        let starts_camel_word = text[word.start].is_ascii_uppercase() && text[word.start + 1].is_ascii_lowercase();
        (ends_word(word.end) || ends_word(end))
            && (self.form == AffixRule::Long
                || starts_camel_word
                || !is_same_word(get_previous_byte(text, word.start), text[word.start])
                || is_word_start(text, word.start)
                || QUALIFIERS.contains(get_previous_word(text, word.start)))
    }

    /// Returns the name that contains the match at `word`, unless it is known not to introduce a secret.
    pub fn parse_name(&self, text: &[u8], word: Range<usize>) -> Option<Name> {
        let start = scan_backward(text, word.start, 64, is_name_byte);
        let before = get_previous_word(text, word.start);
        let (alone, qualified) = self.confidences;
        // `SENDGRID_KEY` and `github_token` are credentials, whatever the service is called.
        let is_joined = start < word.start && !before.is_empty();
        let is_variable = is_joined && !text[start..word.end].iter().any(u8::is_ascii_lowercase);
        // In `<root key="a">` the word before is a tag.
        let before = if !is_joined && get_byte(text, word.end) == b'=' { &[] } else { before };
        let is_pass = text[start..word.end].eq_ignore_ascii_case(b"pass");
        let is_reference =
            is_joined && (REFERENCE_PREFIXES.contains(before) || is_reference_member(&text[start..word.end]));
        let mut confidence = if self.kind == SecretKind::Token && is_reference {
            Confidence::Weak
        } else if alone == qualified && alone == Confidence::Certain {
            alone
        } else if NON_SECRET_PREFIXES.contains(before) {
            return None;
        } else if QUALIFIERS.contains(before)
            || is_pass && (contains_user_field(slice_before(text, start, 48)) || text[word.end..].starts_with(b"[]"))
            || is_variable && alone == Confidence::Likely
        {
            qualified
        } else if self.kind == SecretKind::ApiKey && (is_variable || text[..word.start].ends_with(b"local_")) {
            Confidence::Possible
        } else {
            alone
        };

        let near = &text[..text.len().min(word.end + 64)];
        let mut end = word.end;
        if self.form == AffixRule::Inflected && text[word.start] < 0xe0 {
            end = scan_forward(near, end, |byte| {
                byte.is_ascii_lowercase() || (0x80..0xe0).contains(&byte) && byte != 0xc2
            });
        }
        let is_plural = get_byte(text, end) | 0x20 == b's' && !is_same_word(text[end], get_byte(text, end + 1));
        end += usize::from(is_plural);
        if is_plural {
            confidence = confidence.min(Confidence::Possible);
        }
        // A value follows a Chinese or Japanese word with nothing between.
        while !is_wide_lead_byte(text[word.start]) && is_name_byte(get_byte(near, end)) {
            let next = end + usize::from(!near[end].is_ascii_alphanumeric());
            if !get_byte(near, next).is_ascii_alphanumeric() {
                break;
            }
            end = next + 1;
            while is_same_word(near[end - 1], get_byte(near, end)) {
                end += 1;
            }
            let after = &near[next..end];
            if after.eq_ignore_ascii_case(b"name") && !is_name_byte(get_byte(near, end)) {
                return None;
            } else if METADATA_SUFFIXES.contains(after) {
                confidence = Confidence::Weak;
            } else if after[0].is_ascii_digit() && confidence == Confidence::Weak && self.kind == SecretKind::Token {
                // The `sig2` in the addresses of search results.
                return None;
            } else if !after[0].is_ascii_digit() && !NEUTRAL_SUFFIXES.contains(after) {
                confidence = if confidence > Confidence::Possible || is_variable {
                    confidence.min(Confidence::Possible)
                } else {
                    Confidence::Weak
                };
            }
        }
        // `clé API`, `ключ API`: these languages put the qualifier last.
        if self.kind == SecretKind::ApiKey && slice_from(text, end, 4) == b" API" {
            (end, confidence) = (end + 4, qualified);
        }
        Some(Name { range: start..end, class: NameClass { kind: self.kind, confidence }, is_plural })
    }
}

/// Skips the delimiters that close a name: `"`, `\"`, `']`, `[]`, and Markdown's `**` and `~~`.
pub fn skip_closing_delimiters(text: &[u8], mut at: usize) -> usize {
    for _ in 0..8 {
        at = match get_byte(text, at) {
            b'"' | b'\'' | b'`' | b']' | b'*' => at + 1,
            b'~' if get_byte(text, at + 1) == b'~' => at + 2,
            b'\\' if matches!(get_byte(text, at + 1), b'"' | b'\'' | b'\\') => at + 1,
            b'[' if get_byte(text, at + 1) == b']' => at + 2,
            b'&' | b'%' | b'\\' | b'<' | 0x1b | 0xe2 | 0xe3 => {
                let closers = ["&quot;", "%22", "%5D", "\\u0022", "</b>", "</strong>", "”", "】"];
                let Some(end) = match_any_literal(text, at, &closers).or_else(|| match_ansi_escape(text, at)) else {
                    break;
                };
                end
            }
            _ => break,
        };
    }
    at
}
