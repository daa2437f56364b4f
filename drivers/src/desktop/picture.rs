//! What a window showed: counted by colour, or saved as a PNG.

use fencepost_specs::Colour;

pub(super) struct Picture {
    pub width: u16,
    pub height: u16,
    /// Red, green and blue, row by row.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// How many pixels are within `fuzz` of `colour` in every channel.
    pub fn count(&self, Colour(wanted): Colour, fuzz: u8) -> usize {
        let is_near = |pixel: &&[u8; 3]| {
            (pixel.iter().zip(wanted)).all(|(channel, wanted)| channel.abs_diff(wanted) <= fuzz)
        };
        self.pixels.iter().filter(is_near).count()
    }

    pub fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width.into(), self.height.into());
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_is_inclusive_and_holds_for_each_channel() {
        let picture = Picture {
            width: 2,
            height: 2,
            pixels: vec![[10, 20, 30], [15, 15, 35], [10, 20, 36], [30, 20, 10]],
        };
        let counts = [0, 4, 5, 6, 20].map(|fuzz| picture.count(Colour([10, 20, 30]), fuzz));
        assert_eq!(counts, [1, 1, 2, 3, 4]);
    }
}
