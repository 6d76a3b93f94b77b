//! Image files, which are read by OCR: PNG, JPEG and TIFF.

use std::io::Cursor;

use eyes_text::{Location, Segment};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::common::parallel::map_indexes_in_parallel;
use crate::format::{Format, Input};
use crate::ocr::{self, Bitmap, OcrError, OcrImage, RecognizedPage};
use crate::sniff::Kind;
use crate::writer::Writer;
use crate::{DecodeError, ErrorKind};

/// The largest image that is decoded, in pixels.
const MAX_PIXELS: u64 = 64_000_000;
const MAX_TIFF_PAGES: usize = 10_000;

/// The image formats that OCR supports.
#[derive(Clone, Copy)]
pub enum Image {
    Png,
    Jpeg,
    Tiff,
}

impl Format for Image {
    fn name(&self) -> &'static str {
        match self {
            Image::Png => "png",
            Image::Jpeg => "jpeg",
            Image::Tiff => "tiff",
        }
    }

    fn matches(&self, input: &Input) -> bool {
        matches!(
            (self, input.kind()),
            (Image::Png, Some(Kind::Png)) | (Image::Jpeg, Some(Kind::Jpeg)) | (Image::Tiff, Some(Kind::Tiff))
        )
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let engine = input.ocr;
        engine.check_availability().map_err(|error| convert_ocr_error(&error))?;
        let pages = match self {
            Image::Png => vec![ocr::recognize_bitmap(decode_png(input.bytes)?, engine)],
            Image::Jpeg => vec![ocr::recognize_bitmap(decode_jpeg(input.bytes)?, engine)],
            Image::Tiff => {
                let bytes = input.bytes;
                let results = map_indexes_in_parallel(count_tiff_pages(bytes)?, usize::MAX, |index, ()| {
                    ocr::recognize_image(OcrImage::TiffPage { bytes, index }, engine)
                });
                results
                    .into_iter()
                    .map(|result| result.unwrap_or(Err(OcrError::Failed("internal error".into()))))
                    .collect()
            }
        };
        write_pages(&pages, writer)
    }
}

fn write_pages(pages: &[Result<RecognizedPage, OcrError>], writer: &mut Writer) -> Result<(), DecodeError> {
    if let Some(Err(error)) = pages.first().filter(|_| pages.iter().all(Result::is_err)) {
        return Err(convert_ocr_error(error));
    }
    let reasons: Vec<_> = pages.iter().map(|page| page.as_ref().err().map(OcrError::to_string)).collect();
    writer.record_page_gaps(reasons.iter().map(Option::as_deref));
    for (index, page) in pages.iter().enumerate() {
        let location = if pages.len() > 1 { Segment::Page(index + 1).into() } else { Location::default() };
        writer.set_location(location.with_segment(Segment::Ocr));
        page.iter().flat_map(|page| &page.lines).for_each(|line| writer.write_line(&line.text));
    }
    Ok(())
}

fn convert_ocr_error(error: &OcrError) -> DecodeError {
    DecodeError::new(ErrorKind::NoText, format!("it is a picture, and {error}"), error.get_suggestion())
}

fn check_dimensions(width: u32, height: u32) -> Result<(), DecodeError> {
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        let reason = format!("it is a picture of {width} by {height} pixels, over the limit of {MAX_PIXELS} pixels");
        return Err(DecodeError::new(ErrorKind::LimitExceeded, reason, "crop it or scale it down"));
    }
    Ok(())
}

fn create_corrupt_error<E>(_: E) -> DecodeError {
    DecodeError::from_defect("the picture cannot be decoded")
}

fn decode_png(bytes: &[u8]) -> Result<Bitmap, DecodeError> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info().map_err(create_corrupt_error)?.size();
    check_dimensions(width, height)?;
    let mut reader = decoder.read_info().map_err(create_corrupt_error)?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut samples).map_err(create_corrupt_error)?;
    Ok(Bitmap::from_samples(
        frame.width as usize,
        frame.height as usize,
        &samples[..frame.buffer_size()],
        frame.color_type.samples(),
    ))
}

fn decode_jpeg(bytes: &[u8]) -> Result<Bitmap, DecodeError> {
    let max_length = usize::from(u16::MAX);
    let options = DecoderOptions::default()
        .jpeg_set_out_colorspace(ColorSpace::RGB)
        .set_max_width(max_length)
        .set_max_height(max_length);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(create_corrupt_error)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_dimensions(width as u32, height as u32)?;
    let samples = decoder.decode().map_err(create_corrupt_error)?;
    Ok(Bitmap::from_samples(width, height, &samples, (samples.len() / (width * height).max(1)).clamp(1, 4)))
}

/// Counts the pages and checks their sizes. The engine decodes them, because it supports every fax compression.
fn count_tiff_pages(bytes: &[u8]) -> Result<usize, DecodeError> {
    let mut decoder = tiff::decoder::Decoder::new(Cursor::new(bytes)).map_err(create_corrupt_error)?;
    for page_count in 1..=MAX_TIFF_PAGES {
        let (width, height) = decoder.dimensions().map_err(create_corrupt_error)?;
        check_dimensions(width, height)?;
        if !decoder.more_images() {
            return Ok(page_count);
        }
        decoder.next_image().map_err(create_corrupt_error)?;
    }
    Err(DecodeError::from_exceeded_limit(format!("it has more than {MAX_TIFF_PAGES} pages")))
}
