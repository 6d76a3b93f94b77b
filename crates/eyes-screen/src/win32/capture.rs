//! Pixels of the desktop, through GDI.

use windows::Win32::Graphics::Gdi::{
    BITMAPINFO, BITMAPINFOHEADER, BitBlt, CreateCompatibleBitmap, CreateCompatibleDC, DIB_RGB_COLORS, DeleteDC,
    DeleteObject, GetDC, GetDIBits, ReleaseDC, SRCCOPY, SelectObject,
};
use windows::Win32::UI::HiDpi::{DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE, SetThreadDpiAwarenessContext};
use windows::Win32::UI::WindowsAndMessaging::{
    GetSystemMetrics, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN, SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN,
};

use crate::desktop::{Area, Image};
use crate::error::DesktopError;

/// Captures the intersection of `area` and the virtual screen.
pub fn capture_area(area: Area) -> Result<Image, DesktopError> {
    // SAFETY: neither call has preconditions. Without the first, a scaled display would be measured in other units.
    let [x, y, width, height] = unsafe {
        SetThreadDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE);
        [SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN]
            .map(|metric| GetSystemMetrics(metric))
    };
    let (x, y, width, height) = area.intersect(Area::new(x, y, width, height))?;
    let mut pixels = vec![0_u8; width as usize * height as usize * 4];
    let header = BITMAPINFOHEADER {
        biSize: size_of::<BITMAPINFOHEADER>() as u32,
        biWidth: width,
        // Negative for rows from the top.
        biHeight: -height,
        biPlanes: 1,
        biBitCount: 32,
        ..Default::default()
    };
    let mut format = BITMAPINFO { bmiHeader: header, ..Default::default() };
    // SAFETY: `pixels` has the size that `format` describes, and every handle made here is released here.
    let complete = unsafe {
        let screen = GetDC(None);
        let memory = CreateCompatibleDC(Some(screen));
        let bitmap = CreateCompatibleBitmap(screen, width, height);
        let previous = SelectObject(memory, bitmap.into());
        let copied = BitBlt(memory, 0, 0, width, height, Some(screen), x, y, SRCCOPY);
        SelectObject(memory, previous);
        let target = Some(pixels.as_mut_ptr().cast());
        let rows = GetDIBits(memory, bitmap, 0, height as u32, target, &mut format, DIB_RGB_COLORS);
        let _ = (DeleteObject(bitmap.into()), DeleteDC(memory), ReleaseDC(None, screen));
        copied.is_ok() && rows == height
    };
    let image = Image { width: width as usize, height: height as usize, pixels };
    complete.then_some(image).ok_or(DesktopError::NoPixels)
}
