// What an image file says about itself, apart from its pixels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace yolo {

enum class Container {
  kUnknown,
  kJpeg,
  kPng,
  kBmp,
  kGif,
  kPnm,
  kWebp,
  kTiff,
  kUnsupported,  ///< A picture all the same.
};

/// Enough of a file's start to tell its container.
constexpr std::size_t kSniffedBytes = 16;

constexpr std::string_view kRawRefusal =
    "is a camera's RAW file, which is not supported; develop it into a JPEG, PNG or TIFF";

constexpr std::string_view kFramesRefusal =
    "holds several frames; a command that takes video reads it on - as PPM, from: "
    "ffmpeg -i FILE -f image2pipe -c:v ppm -";

Container container_of(std::string_view bytes);

/// Why a file of an unknown or unsupported container cannot be read, and what to do about it.
std::string_view refusal_of(std::string_view bytes);

struct ContainerFacts {
  int orientation = 1;  ///< EXIF's, from 1 to 8.
  bool cut_off = false;
  bool more_frames = false;  ///< Another picture follows, which is no part of this one.
  std::size_t scan_end = 0;  ///< Of a JPEG's coded data, if only its end marker comes after that.
};

/// What the decoders of JPEG, PNG, BMP and WebP pass over.
ContainerFacts inspect(std::string_view bytes);

/// The data of a WebP's first chunk of this name; empty if it has none.
std::string_view webp_chunk(std::string_view bytes, std::string_view name);

/// An unsigned number of `size` bytes; 0 past the end.
std::uint32_t number_at(std::string_view bytes, std::uint64_t at, int size, bool big_endian = true);

}  // namespace yolo
