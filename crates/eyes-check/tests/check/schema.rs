use eyes_check::schema::{Report, Schema};
use serde_json::{Value, json};

use crate::with_text;

const CONTRACT: &str = "Supplier: Acme Ltd, represented by «Иванова» Петра
The price is 3 605 044,00 RUB, payable by 27
November 2026. A penalty of 300 applies to late deliv-
ery of goods.
买方应于2026年11月27日前
支付全部货款。
Buyer: [insert name], dated «__» ______ 20__ г.
The price is 3 700 000 RUB.";

fn build_leaf(value: impl Into<Value>, label: &str, quote: &str) -> Value {
    json!({"value": value.into(), "ref": label, "quote": quote})
}

fn merge_answers(schema: Value, answers: &[Value]) -> Report {
    let schema = Schema::parse(&schema).unwrap();
    let mut filled = schema.create_empty_schema();
    for answer in answers {
        filled.merge(with_text(CONTRACT, |shown| schema.check_answer(&answer.to_string(), shown)).unwrap());
    }
    filled.build_report(true)
}

#[test]
fn assigns_status_to_each_field() {
    for (kind, given, status) in [
        ("number", build_leaf(3605044, "L2", "3 605 044,00 RUB"), "ok"),
        ("number", build_leaf(3605045, "L2", "3 605 044,00 RUB"), "value_not_in_quote"),
        ("number", build_leaf(3605, "L2", "The price is 3 605"), "value_not_in_quote"),
        ("number", build_leaf(30, "L3", "A penalty of 300"), "value_not_in_quote"),
        ("number", build_leaf(30, "L3", "A penalty of 30"), "quote_mismatch"),
        ("number", build_leaf(300, "3", "L3| a  PENALTY of 300."), "ok~"),
        ("number", build_leaf(300, "L3", "A penalty … 300 applies"), "ok~"),
        ("number", build_leaf(300, "L1", "Supplier … 300"), "bad_ref"),
        ("number", build_leaf(300, "L3", ""), "quote_mismatch"),
        ("number", build_leaf(300, "L99", "a fine of 300"), "bad_ref"),
        ("number", json!(300), "bad_ref"),
        ("date", build_leaf("2026-11-27", "L2-L3", "by 27 November 2026"), "ok"),
        ("date", build_leaf("2026-11-27", "L5", "于2026年11月27日前支付"), "ok~"),
        ("date", build_leaf("2026-11-28", "L5", "2026年11月27日"), "value_not_in_quote"),
        ("string", build_leaf("late delivery", "L3-L4", "late delivery of goods"), "ok~"),
        ("string", build_leaf("Acme Ltd", "L1", "Supplier: Acme Ltd"), "ok"),
        ("string", build_leaf("Apex Ltd", "L1", "Supplier: Acme Ltd"), "value_not_in_quote"),
        ("string", build_leaf("Петр Иванов", "L1", "\"Иванова\" Петра"), "ok~"),
        ("boolean", build_leaf(true, "L3", "A penalty"), "ok"),
        ("string", build_leaf("[insert name]", "L7", "[insert name]"), "null"),
        ("string", build_leaf("insert name", "L7", "Buyer: [insert name]"), "null"),
        ("date", build_leaf("«__» ______ 20__ г.", "L7", "«__» ______ 20__ г."), "null"),
        ("string", build_leaf("____", "L7", "______"), "null"),
        ("string", json!({"value": null, "reason": "NOT IN INPUT"}), "null"),
    ] {
        let report = merge_answers(json!({"f": kind}), &[json!({"f": given})]);
        assert_eq!(report.findings[0].status.name(), status, "{given}");
        assert_eq!(report.result["f"]["check"] == status, report.findings[0].status.is_fault());
    }
}

#[test]
fn requires_whole_word_value_of_declared_type() {
    for (kind, text, value, status) in [
        ("string", "Status: inactive", json!("active"), "value_not_in_quote"),
        ("string", "счёт неоплачен", json!("оплачен"), "value_not_in_quote"),
        ("string", "a non-refundable fee", json!("refundable"), "value_not_in_quote"),
        ("string", "a non-refundable fee", json!("non-refundable"), "ok"),
        ("string", "Lagos, Nigeria", json!("Niger"), "value_not_in_quote"),
        ("string", "Acme's offer", json!("Acme"), "ok"),
        ("string", "MA 02134", json!("2134"), "value_not_in_quote"),
        ("string", "rated AA-", json!("AA+"), "value_not_in_quote"),
        ("string", "written in C++", json!("C#"), "value_not_in_quote"),
        ("string", "written in C and C++", json!("C++"), "ok"),
        ("string", "Grade: B", json!("A"), "value_not_in_quote"),
        ("string", "IBAN DE89 3704 0044 0532 0130 00", json!("DE89370400440532013000"), "ok~"),
        ("string", "IBAN DE89 3704 0044 0532 0130 00", json!("DE893704004405320130"), "value_not_in_quote"),
        ("string", "call +1 (555) 010-4477", json!("+15550104477"), "ok~"),
        ("number", "Price: TBD", json!("TBD"), "value_not_in_quote"),
        ("integer", "2.5 days", json!(2.5), "value_not_in_quote"),
        ("date", "due upon receipt", json!("upon receipt"), "value_not_in_quote"),
        ("date", "due November 2026", json!("2026-11"), "ok"),
    ] {
        let (schema, answer) =
            (Schema::parse(&json!({"f": kind})).unwrap(), json!({"f": build_leaf(value, "L1", text)}));
        let filled = with_text(text, |shown| schema.check_answer(&answer.to_string(), shown)).unwrap();
        assert_eq!(filled.build_report(true).findings[0].status.name(), status, "{answer}");
    }
}

#[test]
fn lists_all_lines_of_duplicate_array_element() {
    let (first, second) = (build_leaf("RUB", "L2", "RUB"), build_leaf("RUB", "L8", "RUB"));
    let report =
        merge_answers(json!({"units": ["string"]}), &[json!({"units": [first, second]}), json!({"units": [first]})]);
    assert_eq!(report.result["units"], json!([{"value": "RUB", "ref": "L2", "quote": "RUB", "also_at": ["L8"]}]));
}

#[test]
fn accepts_any_member_type_of_union() {
    let pet = |kind: &str| json!({"type": "object", "properties": {"kind": {"const": kind, "type": "string"}}});
    let schema = json!({"type": "object", "properties": {
        "pet": {"anyOf": [pet("cat"), pet("dog"), {"type": "null"}]},
        "open": {"anyOf": [{"enum": ["a"], "type": "string"}, {"type": "string"}]},
        "tags": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]},
    }});
    let expect = json!({"pet": {"kind": "one of: cat | dog"}, "open": "string", "tags": ["string"]});
    assert_eq!(Schema::parse(&schema).unwrap().build_template(), expect);
}

#[test]
fn corrects_line_number_and_coerces_type() {
    let answer = json!({"a": build_leaf("300", "L1", "penalty of 300"), "b": build_leaf("27 November 2026", "L2", "27 November 2026")});
    let expect = json!({
        "a": {"value": 300, "ref": "L1", "quote": "penalty of 300", "check": "bad_ref", "problem": "the quote is at L3"},
        "b": build_leaf("2026-11-27", "L2-L3", "27 November 2026"),
    });
    assert_eq!(merge_answers(json!({"a": "integer: the fine", "b": "date"}), &[answer]).result, expect);
}

#[test]
fn merges_equal_values_reports_conflicts_and_joins_lists() {
    let schema =
        json!({"price": "number — total", "due": "when", "tax": "number of it", "parties": [{"name": "string"}]});
    let (acme, buyer) =
        (json!({"name": build_leaf("Acme Ltd", "L1", "Acme Ltd")}), json!({"name": build_leaf("买方", "L5", "买方")}));
    let first = json!({"price": build_leaf(3605044, "L2", "3 605 044,00"), "due": build_leaf("27.11.2026", "L9", "x"), "tax": null, "parties": [acme]});
    let second = json!({"result": {
        "price": [build_leaf(3700000, "L8", "3 700 000"), build_leaf("3 605 044,00", "L2", "is 3 605 044,00")],
        "due": build_leaf("2026-11-27", "L5", "2026年11月27日"),
        "tax": null,
        "parties": [buyer, {"name": build_leaf("ACME LTD.", "L1", "Acme Ltd")}, {"name": null}],
    }});
    let expect = json!({
        "price": {"value": [3605044, 3700000], "conflict": true, "refs": ["L2", "L8"], "quotes": ["3 605 044,00", "3 700 000"]},
        "due": build_leaf("2026-11-27", "L5", "2026年11月27日"),
        "tax": {"value": null, "reason": "NOT IN INPUT"},
        "parties": [acme, buyer],
    });
    assert_eq!(merge_answers(schema.clone(), &[first, second]).result, expect);
    assert_eq!(merge_answers(schema, std::slice::from_ref(&expect)).result, expect);
}

#[test]
fn does_not_parse_malformed_answer_as_empty_result() {
    let schema = Schema::parse(&json!({"name": "string", "boss": {"name": "string"}})).unwrap();
    for answer in
        ["I cannot help.", r#"{"other": 1}"#, r#"{"name": {"value": "a long one"} oops "boss": {"name": null}}"#]
    {
        assert_eq!(with_text(CONTRACT, |shown| schema.check_answer(answer, shown)), None, "{answer}");
    }
    let misnamed =
        json!({"name": build_leaf("Acme", "L1", "Acme"), "chief": {"name": build_leaf("Петра", "L1", "Петра")}});
    assert_eq!(with_text(CONTRACT, |shown| schema.check_answer(&misnamed.to_string(), shown)), None);
    assert_ne!(schema.create_empty_schema().build_report(false).result["name"]["reason"], "NOT IN INPUT");
}

#[test]
fn parses_or_rejects_nonconforming_array_elements() {
    let acme = build_leaf("Acme", "L1", "Acme Ltd");
    let answer = json!({"parties": [{"name": "Acme", "ref": "L1", "quote": "Acme Ltd"}, acme]});
    assert_eq!(
        merge_answers(json!({"parties": [{"name": "string"}]}), &[answer]).result,
        json!({"parties": [{"name": acme}]})
    );
    let schema = Schema::parse(&json!({"parties": [{"name": "string", "role": "string"}]})).unwrap();
    assert_eq!(with_text(CONTRACT, |shown| schema.check_answer(&json!({"parties": [acme]}).to_string(), shown)), None);
}

#[test]
fn parses_json_schema_like_equivalent_template() {
    let standard = json!({
        "type": "object",
        "$defs": {"Item": {"type": "object", "properties": {"name": {"type": "string"}}}},
        "properties": {
            "price": {"anyOf": [{"type": "number"}, {"type": "null"}], "description": "the total"},
            "due": {"type": ["string", "null"], "format": "date"},
            "items": {"type": "array", "items": {"$ref": "#/$defs/Item"}},
        },
    });
    let template = json!({"price": "number — the total", "due": "date", "items": [{"name": "string"}]});
    assert_eq!(Schema::parse(&standard), Schema::parse(&template));
    assert_eq!(Schema::parse(&standard).unwrap().build_template(), template);
    let plain = json!({"type": "string — the kind", "properties": ["string"]});
    assert_eq!(Schema::parse(&plain).unwrap().build_template(), plain);

    let choice = json!({"type": "array", "items": {"enum": ["penalty", "bonus"]}});
    let report = merge_answers(
        choice,
        &[json!({"items": [build_leaf("Penalty", "L3", "300 applies"), build_leaf("fee", "L3", "300")]})],
    );
    assert_eq!(
        (&report.result[0]["value"], &report.result[1]["check"]),
        (&json!("penalty"), &json!("value_not_in_quote"))
    );
}

#[test]
fn rejects_invalid_schema_with_field_name() {
    let doubling: Value = (0..11).map(|n| (n.to_string(), json!({"properties": {"a": {"$ref": format!("#/$defs/{}", n + 1)}, "b": {"$ref": format!("#/$defs/{}", n + 1)}}}))).chain([("11".into(), json!({}))]).collect();
    for (schema, expect) in [
        (json!("\"price\""), "must be an object"),
        (json!({}), "has no fields"),
        (json!({"a": {"b": 3}}), "`a.b` must be a description"),
        (json!({"a": []}), "`a` must hold exactly one item"),
        (json!({"type": "object", "properties": {"a": {"$ref": "#"}}}), "refers to itself"),
        (json!({"$ref": "#"}), "refers to itself"),
        (json!({"$ref": "other.json"}), "not in the schema"),
        (json!({"$ref": "#/$defs/0", "$defs": doubling}), "more than 500 fields"),
    ] {
        let error = Schema::parse(&schema).unwrap_err().to_string();
        assert!(error.contains(expect), "{error}");
    }
}

fn check_invoice(answer: &str) -> Option<Value> {
    let schema = Schema::parse(&json!({"no": "integer", "total": "number"})).unwrap();
    with_text("Invoice 42\nTotal 35.00", |shown| schema.check_answer(answer, shown))
        .map(|filled| filled.build_report(true).result)
}

#[test]
fn merges_objects_of_one_answer() {
    let (no, total) = (build_leaf(42, "L1", "42"), build_leaf(35, "L2", "35.00"));
    let answer = format!("{}\n{}", json!({"no": no}), json!({"total": total}));
    let expect = Some(json!({"no": no, "total": total}));
    assert_eq!(check_invoice(&answer), expect);
    assert_eq!(
        check_invoice(&format!("The form {} gives\n{answer}", json!({"no": "integer", "total": "number"}))),
        expect
    );
}

#[test]
fn does_not_report_unanswered_field_as_absent() {
    let total = json!({"total": build_leaf(35, "L2", "35.00")});
    for answer in [
        "The total is 35.00 (L2); the number is not in input.",
        "{}",
        r#"{"result": {}}"#,
        &format!("{total}\n{{\"no\": {{\"ref\""),
        &format!("{total}\n{{\"nr\": 42}}"),
    ] {
        assert_eq!(check_invoice(answer), None, "{answer}");
    }
    assert_eq!(check_invoice(&total.to_string()).unwrap()["no"], json!({"value": null, "reason": "NOT ANSWERED"}));
    assert_eq!(check_invoice(&format!("{total}\n{{\"no\": null}}")).unwrap()["no"]["reason"], "NOT IN INPUT");

    let schema = json!({"a": {"b": "number", "c": "number"}, "d": {"e": "number"}});
    let result = merge_answers(schema, &[json!({"a": {"b": null}, "d": null}), json!({"a": null, "d": null})]).result;
    let reasons = [&result["a"]["b"], &result["a"]["c"], &result["d"]["e"]].map(|leaf| &leaf["reason"]);
    assert_eq!(reasons, ["NOT IN INPUT", "NOT ANSWERED", "NOT IN INPUT"]);
}

/// Each row is a source, a quote from its first line, a value, and whether that passes.
fn assert_value_checks(kind: &str, rows: &[(&str, &str, Value, bool)]) {
    let schema = Schema::parse(&json!({"f": kind})).unwrap();
    let is_wrong = |(source, quote, value, passes): &&(&str, &str, Value, bool)| {
        let answer = json!({"f": build_leaf(value.clone(), "L1", quote)}).to_string();
        with_text(source, |shown| schema.check_answer(&answer, shown)).unwrap().has_fault() == *passes
    };
    let wrong: Vec<_> = rows.iter().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn flags_number_with_wrong_magnitude() {
    assert_value_checks(
        "number",
        &[
            ("Summe 1.200 €\nNetto 1.008,40 €", "1.200 €", json!(1.2), false),
            ("Summe 1.200 €\nNetto 1.008,40 €", "1.200", json!(1200), true),
            ("Total: $1,200", "1,200", json!(1.2), false),
            ("Menge 1.200\nNetto 1.008,40", "1.200", json!(1.2), false),
            ("Menge 1,200 kg\nPorto 4,90 €", "1,200 kg", json!(1200), false),
            ("Menge 1,200 kg\nPorto 4,90 €", "1,200 kg", json!(1.2), true),
            ("Menge 1,200\n4,90 € / $5.20", "1,200", json!(1200), true),
            ("Diesel 1,799 €/l", "1,799 €", json!(1.799), true),
            ("Total KWD 1.200", "1.200", json!(1.2), true),
        ],
    );
}

#[test]
fn requires_string_value_to_occur_in_source() {
    let (fee, iban) = ("The fee is not refundable.", "IBAN DE89 3704 0044 0532 0130 00");
    assert_value_checks(
        "string",
        &[
            (fee, "The fee is ... refundable", json!("The fee is refundable"), false),
            (fee, "The fee is … refundable", json!("The fee is … refundable"), false),
            (fee, fee, json!("The fee is refundable"), false),
            (fee, "The ... not refundable", json!("not refundable"), true),
            ("Ann Lee, Bob Ray", "Ann ... Ray", json!("Ann Ray"), false),
            ("Wait... what", "Wait... what", json!("Wait... what"), true),
            (fee, fee, json!("-"), false),
            ("a non-stop trip.", "non-stop trip.", json!("-"), false),
            ("Discount: -", "Discount: -", json!("-"), true),
            ("Total 5€", "5€", json!("€"), true),
            ("Total 5€", "5€", json!("$"), false),
            ("Konto 00123456", "Konto 00123456", json!("123456"), false),
            ("Konto 00123456", "Konto 00123456", json!("Konto 123456"), false),
            ("Daniel Martin", "Daniel Martin", json!("Daniel Martins"), false),
            ("Herr André", "Herr André", json!("Andréa"), false),
            ("Müllers Haus", "Müllers Haus", json!("Müller"), true),
            ("Иванов", "Иванов", json!("Иванова"), true),
            (iban, iban, json!("DE89 0044 3704 0532 0130 00"), false),
            (iban, iban, json!("DE89 3704 0044 0532 0130 00"), true),
        ],
    );
}

#[test]
fn requires_number_in_unit_of_field_name() {
    let schema = json!({"timeout_seconds": "number", "wait": "number — the wait in seconds", "delay_ms": "number"});
    let schema = Schema::parse(&schema).unwrap();
    for (value, expected) in [(30.0, [true, true, false]), (0.03, [false, false, true])] {
        let leaf = build_leaf(value, "L1", "after 30 ms");
        let answer = json!({"timeout_seconds": leaf, "wait": leaf, "delay_ms": leaf}).to_string();
        let report = crate::with_text("timeout after 30 ms", |shown| {
            schema.check_answer(&answer, shown).unwrap().build_report(true)
        });
        assert_eq!(report.findings.iter().map(|finding| finding.status.is_fault()).collect::<Vec<_>>(), expected);
    }
}
