#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "yolo/export.h"

namespace yolo {

/// One byte for each letter. Alpha is ignored, as Darknet ignores it.
enum class PixelFormat { kGray, kRgb, kBgr, kRgba, kBgra };

YOLO_API int bytes_per_pixel(PixelFormat format);

/// Pixels that someone else owns.
struct ImageView {
  const std::uint8_t* pixels = nullptr;
  int width = 0;
  int height = 0;
  PixelFormat format = PixelFormat::kRgb;
  std::ptrdiff_t stride = 0;  ///< Bytes from one row to the next; 0 if the rows have no gaps.
};

/// A decoded picture, turned upright: RGBA, or grey.
class YOLO_API Image {
 public:
  /// Reads JPEG, PNG, BMP, GIF, PBM, PGM or PPM, and WebP and TIFF if the build has their
  /// libraries. With `gray`, a JPEG gives its own luma, which is what Darknet feeds to a
  /// one-channel network.
  static Image read(const std::filesystem::path& path, bool gray = false);
  static Image decode(std::string_view bytes, bool gray = false);

  /// A black one.
  Image(int width, int height, bool gray = false);
  /// A copy of the pixels, opaque.
  explicit Image(const ImageView& view, bool gray = false);

  int width() const { return width_; }
  int height() const { return height_; }
  PixelFormat format() const { return gray_ ? PixelFormat::kGray : PixelFormat::kRgba; }
  std::uint8_t* pixel(int x, int y) {
    return pixels_.get() + (static_cast<std::size_t>(y) * width_ + x) * (gray_ ? 1 : 4);
  }
  operator ImageView() const {  // NOLINT(google-explicit-constructor): as a string to its view
    return {pixels_.get(), width_, height_, format()};
  }

  /// A PNG, which is lossless, or a JPEG, as the extension says. Alpha is left out. Writes the
  /// whole file or none of it.
  void write(const std::filesystem::path& path) const;

  /// Whether `write` made this file, which tells a result from someone's photograph.
  static bool wrote(const std::filesystem::path& path);

 private:
  Image(std::uint8_t* pixels, int width, int height, bool gray);
  static Image decode_with_stb(std::string_view bytes, std::size_t scan_end, bool gray);

  std::unique_ptr<std::uint8_t, void (*)(void*)> pixels_;
  int width_;
  int height_;
  bool gray_;
};

/// How a picture is scaled to a network's input.
enum class Resize {
  kDarknet,  ///< Darknet's bilinear sampling, which gives Darknet's answers.
  kArea,     ///< Shrinks by averaging, so that fine detail does not alias.
};

}  // namespace yolo
