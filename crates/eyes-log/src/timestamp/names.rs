//! The names of months and weekdays.

use std::sync::LazyLock;

use foldhash::HashMap;

pub(super) const ENGLISH_MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
pub(super) const ENGLISH_WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// One language per entry, and one month per word. `|` separates inflected forms and abbreviations that are no prefix.
/// Where two names share a prefix, the prefix means the earlier one.
const MONTHS: [&str; 23] = [
    "januar|jänner februar märz|mrz|maerz april mai juni juli august september oktober november dezember",
    "janvier février|fevrier mars avril mai juin juillet août|aout septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre|setiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "gener febrer març abril maig juny juliol agost setembre octubre novembre desembre",
    "januari februari maart|mrt april mei juni juli augustus september oktober november december",
    "januar februar marts april maj juni juli augusti september oktober november desember",
    "januari februari maret april mei juni juli agustus|agt september oktober november desember",
    "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    "styczeń|stycznia luty|lutego marzec|marca kwiecień|kwietnia maja czerwiec|czerwca lipiec|lipca sierpień|sierpnia \
     wrzesień|września październik|października listopada grudzień|grudnia",
    "leden|ledna února březen|března duben|dubna květen|května červen|června|čvn|čen červenec|července|čvc|čec \
     srpen|srpna září říjen|října listopadu prosinec|prosince",
    "januára februára március|marca április|apríla május|mája június|júna július|júla augusztus|augusta \
     szeptember|septembra október|októbra novembra decembra",
    "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta lokakuuta \
     marraskuuta joulukuuta",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "январь|января февраль|февраля марта апрель|апреля май|мая июнь|июня июль|июля августа сентябрь|сентября \
     октябрь|октября ноябрь|ноября декабрь|декабря",
    "січень|січня лютий|лютого березень|березня квітень|квітня травень|травня червень|червня липень|липня \
     серпень|серпня вересень|вересня жовтень|жовтня листопада грудень|грудня",
    "януари февруари март април май юни юли август септември октомври ноември декември",
    "јануар фебруар март април мај јун јул август септембар октобар новембар децембар",
    "ιανουαρίου φεβρουαρίου μαρτίου|μάρ απριλίου μαΐου|μάι|μαϊ|μαι ιουνίου|ιούν ιουλίου|ιούλ αυγούστου|αύγ σεπτεμβρίου \
     οκτωβρίου νοεμβρίου|νοέ δεκεμβρίου",
    "ינואר פברואר מרץ אפריל מאי יוני יולי אוגוסט ספטמבר אוקטובר נובמבר דצמבר",
    "يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر",
    "一月 二月 三月 四月 五月 六月 七月 八月 九月 十月 十一月 十二月",
];

/// A weekday is only skipped, so its number is not needed.
const WEEKDAYS: &str = "montag dienstag mittwoch donnerstag freitag samstag sonnabend sonntag \
    lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miércoles miercoles jueves viernes sábado domingo \
    segunda terça quarta quinta sexta lunedì martedì mercoledì giovedì venerdì sabato domenica \
    dl dt dc dj dv ds dg maandag dinsdag woensdag donderdag vrijdag zaterdag zondag \
    måndag mandag tisdag tirsdag onsdag torsdag fredag lördag lørdag söndag søndag \
    senin selasa rabu kamis jumat sabtu minggu luni marți miercuri joi vineri sâmbătă sb duminică \
    poniedziałek wtorek środa czwartek piątek pią sobota niedziela pondělí úterý středa čtvrtek pátek neděle \
    pondelok utorok streda štvrtok piatok nedeľa hétfő kedd szerda sze csütörtök péntek szombat vasárnap \
    maanantai tiistai keskiviikko torstai perjantai lauantai sunnuntai \
    pazartesi pzt salı çarşamba çrş perşembe prş cuma cum cumartesi cmt pazar \
    понедельник вторник среда четверг пятница суббота воскресенье пн вт ср чт пт сб вс нд \
    δευτέρα τρίτη τρι τετάρτη πέμπτη πεμ παρασκευή σάββατο σαβ κυριακή \
    月曜日 火曜日 水曜日 木曜日 金曜日 土曜日 日曜日 월요일 화요일 수요일 목요일 금요일 토요일 일요일 \
    星期一 星期二 星期三 星期四 星期五 星期六 星期日 星期天 周一 周二 周三 周四 周五 周六 周日 \
    週一 週二 週三 週四 週五 週六 週日 一 二 三 四 五 六";

const MAX_NAME_BYTES: usize = 32;

/// What a word can mean in a date. `mar` is both March and, in French and Spanish, Tuesday.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct CalendarWord {
    pub month: Option<i8>,
    pub is_weekday: bool,
}

impl CalendarWord {
    /// Ignores case, and accepts a prefix of a name: three letters for a month and two for a weekday.
    pub fn from_word(word: &str) -> Option<Self> {
        static WORDS: LazyLock<HashMap<&'static str, CalendarWord>> = LazyLock::new(build_word_table);
        if !word.is_ascii() {
            return WORDS.get(word.to_lowercase().as_str()).copied();
        }
        let mut buffer = [0; MAX_NAME_BYTES];
        let lowercase = buffer.get_mut(..word.len())?;
        lowercase.copy_from_slice(word.as_bytes());
        lowercase.make_ascii_lowercase();
        WORDS.get(str::from_utf8(lowercase).ok()?).copied()
    }
}

/// Returns the number, from 1, of the month that `word` names or abbreviates in any supported language.
pub(crate) fn parse_month_name(word: &str) -> Option<i8> {
    CalendarWord::from_word(word.trim_end_matches('.'))?.month
}

fn build_word_table() -> HashMap<&'static str, CalendarWord> {
    let local_months = MONTHS.iter().flat_map(|language| language.split(' ').zip(1..));
    let months = ENGLISH_MONTHS.into_iter().zip(1..).chain(local_months);
    let names = months.flat_map(|(forms, month)| forms.split('|').map(move |name| (name, month)));
    let prefixes = names.clone().flat_map(|(name, month)| list_prefixes(name, 3).map(move |prefix| (prefix, month)));
    let mut table = HashMap::<_, CalendarWord>::default();
    for (word, month) in names.chain(prefixes) {
        table.entry(word).or_default().month.get_or_insert(month);
    }
    for name in ENGLISH_WEEKDAYS.into_iter().chain(WEEKDAYS.split(' ')) {
        // One ideograph or Hangul syllable is a whole abbreviation.
        let min_letters = if name.as_bytes()[0] >= 0xE3 { 1 } else { 2 };
        for prefix in list_prefixes(name, min_letters) {
            table.entry(prefix).or_default().is_weekday = true;
        }
    }
    table
}

fn list_prefixes(name: &'static str, min_letters: usize) -> impl Iterator<Item = &'static str> {
    name.char_indices().skip(min_letters - 1).map(|(offset, letter)| &name[..offset + letter.len_utf8()])
}
