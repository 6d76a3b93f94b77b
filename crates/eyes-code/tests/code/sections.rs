//! Markdown headings and sections.

use crate::Fixture;

#[test]
fn ignores_headings_in_code_comments_and_front_matter() {
    let hidden_blocks = [
        "````md\n```sh\n# Hidden\n```\n````\n",
        "~~~\n```\n# Hidden\n~~~\n",
        "```\n~~~\n# Hidden\n```\n",
        "- item\n\n  ```sh\n  # Hidden\n  ```\n",
        "```\n``` not a closing fence\n# Hidden\n```\n",
        "<!--\n# Hidden\n-->\n",
        "    # Hidden\n",
        "``` inline ``` code\n",
    ];
    for block in hidden_blocks {
        let fixture =
            Fixture::new("a.md", &format!("---\n# Hidden\ntitle: a\n---\n# First\n\n{block}\n---\nLast\n---\n"));
        let names: Vec<_> = fixture.definitions.iter().map(|section| section.name.as_str()).collect();
        assert_eq!(names, ["First", "Last"], "{block}");
        assert_eq!(fixture.definitions[0].first_line, 5);
    }
}

#[test]
fn selects_section_by_title_slug_or_parent() {
    let text = "# Guide\n\n## Set up `tool` 2.0\n\nText.\n\n### Linux\n\nText.\n\n## Removal\n\n### Linux\n\nText.\n\n";
    let fixture = Fixture::new("a.md", text);
    assert_eq!(fixture.find_ranges("Set up tool 2.0"), [(3, 9)]);
    assert_eq!(fixture.find_ranges("set-up-tool-20"), [(3, 9)]);
    assert_eq!(fixture.find_ranges("Linux"), [(7, 9), (13, 15)]);
    assert_eq!(fixture.find_ranges("Removal#Linux"), [(13, 15)]);
    assert_eq!(fixture.find_ranges("Guide"), [(1, 15)]);
}
