//! An image that a model can be shown.

/// An image file's content.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// The media type: `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
    pub media_type: &'static str,
    /// The file's bytes.
    pub data: Vec<u8>,
}

impl Image {
    /// The largest image, in bytes. In Base64 it is 5 MB, which is the lowest limit among the model providers.
    #[doc(hidden)]
    pub const MAX_BYTES: usize = 3_750_000;
    /// The most images in one result.
    #[doc(hidden)]
    pub const MAX_PER_RESULT: usize = 4;

    /// Returns the image, if the bytes are in a format that models accept and are within the size limit.
    #[doc(hidden)]
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let media_type = match bytes {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            _ => return None,
        };
        (bytes.len() <= Self::MAX_BYTES).then(|| Self { media_type, data: bytes.into() })
    }

    /// Returns the bytes in Base64, as model providers take them.
    pub fn to_base64(&self) -> String {
        base64::Engine::encode(&base64::engine::general_purpose::STANDARD, &self.data)
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({}, {} bytes)", self.media_type, self.data.len())
    }
}
