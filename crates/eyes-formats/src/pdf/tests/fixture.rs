//! Builds small PDFs for tests.

/// Text in 10-point Courier, 6 points a character, `y` points from the top of the page.
pub fn draw_text(x: i32, y: i32, words: &str) -> String {
    format!("BT /Mono 10 Tf {x} {} Td ({words}) Tj ET\n", 800 - y)
}

/// Objects 1 and 2 are the catalog and the page tree.
#[derive(Default)]
pub struct PdfBuilder {
    /// More entries for the catalog.
    pub catalog: String,
    /// More entries for the pages' fonts and other resources.
    pub fonts: String,
    pub resources: String,
    objects: Vec<String>,
    pages: Vec<String>,
}

impl PdfBuilder {
    /// A document with one page for each content stream.
    pub fn from_pages<S: AsRef<str>>(pages: impl IntoIterator<Item = S>) -> Vec<u8> {
        let mut pdf = Self::default();
        for content in pages {
            pdf.add_page(content.as_ref(), "");
        }
        pdf.finish()
    }

    /// Adds an object and gives the reference to it.
    pub fn add_object(&mut self, body: &str) -> String {
        self.objects.push(body.to_owned());
        format!("{} 0 R", self.objects.len() + 2)
    }

    /// Adds a stream object and returns the reference to it.
    pub fn add_stream(&mut self, entries: &str, data: &str) -> String {
        self.add_object(&format!("<< {entries} /Length {} >>\nstream\n{data}\nendstream", data.len()))
    }

    /// Adds a page with this `content` and further dictionary `entries`.
    pub fn add_page(&mut self, content: &str, entries: &str) -> String {
        let content = self.add_stream("", content);
        self.add_page_with_stream(&content, entries)
    }

    /// A page whose content is the stream that `content` refers to.
    pub fn add_page_with_stream(&mut self, content: &str, entries: &str) -> String {
        let page = self.add_object(&format!("<< /Type /Page /Parent 2 0 R /Contents {content} {entries} >>"));
        self.pages.push(page.clone());
        page
    }

    /// Serialises the document.
    pub fn finish(&self) -> Vec<u8> {
        let catalog = format!("<< /Type /Catalog /Pages 2 0 R {} >>", self.catalog);
        let courier = "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>";
        let resources = format!("<< /Font << /Mono {courier} {} >> {} >>", self.fonts, self.resources);
        let kids = self.pages.join(" ");
        let count = self.pages.len();
        let tree =
            format!("<< /Type /Pages /Kids [{kids}] /Count {count} /MediaBox [0 0 600 800] /Resources {resources} >>");

        let size = self.objects.len() + 3;
        let mut file = "%PDF-1.7\n".to_owned();
        let mut index = format!("xref\n0 {size}\n0000000000 65535 f \n");
        for (number, body) in (1..).zip([&catalog, &tree].into_iter().chain(&self.objects)) {
            index += &format!("{:010} 00000 n \n", file.len());
            file += &format!("{number} 0 obj\n{body}\nendobj\n");
        }
        format!("{file}{index}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len()).into_bytes()
    }
}
