#include "yolo/image.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <new>
#include <utility>

#include "base/files.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "image/codecs.hpp"
#include "image/container.hpp"
#include "image/encode.hpp"
#include "image/image_limits.hpp"
#include "image/png.hpp"
#include "image/pnm.hpp"
#include "image/region.hpp"
#include "yolo/error.hpp"

// Static, so that an application may have its own stb.
#define STB_IMAGE_STATIC
#define STBI_FAILURE_USERMSG
#define STBI_MALLOC yolo::allocate_large
#define STBI_REALLOC std::realloc
#define STBI_FREE std::free
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#ifdef __ARM_NEON
#define STBI_NEON
#endif
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#include <stb_image.h>
#include <stb_image_write.h>

namespace yolo {
namespace {

// stb takes the missing part of a JPEG's scan for zeros, and does not tell. So it gets these zeros
// before the end marker. It asks `at_end` only if it has some left over, to skip them.
constexpr std::string_view kSpareZeros{"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xFF\xD9", 18};

// Feeds a file to stb, which takes the missing part of a BMP or GIF for pixels.
struct Source {
  std::string_view rest;
  std::string_view tail = {};       // Comes after the rest.
  const char* lookahead = nullptr;  // stb's own buffer, the first that it fills.
  bool cut_off = false;
  bool asked_end = false;

  static int read(void* user, char* to, int wanted) {
    auto& source = *static_cast<Source*>(user);
    if (source.lookahead == nullptr) source.lookahead = to;
    const auto count = static_cast<int>(source.rest.copy(to, wanted));
    source.rest.remove_prefix(count);
    if (source.rest.empty()) source.rest = std::exchange(source.tail, {});
    source.cut_off |= count < (to == source.lookahead ? 1 : wanted);
    return count;
  }
  static void skip(void* user, int count) {
    std::string_view& rest = static_cast<Source*>(user)->rest;
    rest.remove_prefix(std::min<std::size_t>(count, rest.size()));
  }
  static int at_end(void* user) {
    auto& source = *static_cast<Source*>(user);
    source.asked_end = true;
    return source.rest.empty() ? 1 : 0;
  }
};

// Fills `to` with the pixels that lie `across` and `down` bytes apart, starting at `from`.
template <int PixelBytes>
void gather(const std::uint8_t* from, std::ptrdiff_t across, std::ptrdiff_t down, Image& to) {
  constexpr int kBlock = 64;  // Columns at a time, so that the rows read stay in cache.
  for (int left = 0; left < to.width(); left += kBlock) {
    const int right = std::min(left + kBlock, to.width());
    for (int y = 0; y < to.height(); ++y) {
      std::uint8_t* pixel = to.pixel(left, y);
      for (int x = left; x < right; ++x, pixel += PixelBytes) {
        std::memcpy(pixel, from + (x * across + y * down), PixelBytes);
      }
    }
  }
}

Image upright(Image stored, int orientation) {
  if (orientation == 1) return stored;
  const bool transposed = orientation >= 5;
  const bool mirror_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirror_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const int width = stored.width();
  const int height = stored.height();
  const bool gray = stored.format() == PixelFormat::kGray;
  const std::ptrdiff_t bytes = bytes_per_pixel(stored.format());
  std::ptrdiff_t across = mirror_x ? -bytes : bytes;
  std::ptrdiff_t down = (mirror_y ? -bytes : bytes) * width;
  if (transposed) std::swap(across, down);
  Image turned(transposed ? height : width, transposed ? width : height, gray);
  (gray ? gather<1> : gather<4>)(stored.pixel(mirror_x ? width - 1 : 0, mirror_y ? height - 1 : 0),
                                 across, down, turned);
  return turned;
}

// One row to RGBA or grey. The grey is stb's, so that no format differs from another.
template <int PixelBytes, int Red>
void convert_row(const std::uint8_t* from, std::size_t width, bool gray, std::uint8_t* to) {
  constexpr int kGreen = PixelBytes == 1 ? 0 : 1;
  constexpr int kBlue = 2 * kGreen - Red;
  if (gray) {
    for (std::size_t x = 0; x < width; ++x, from += PixelBytes)
      to[x] = (77 * from[Red] + 150 * from[kGreen] + 29 * from[kBlue]) >> 8;
    return;
  }
  const auto store = [to](std::size_t x, std::uint32_t colour) {
    colour |= 0xFF000000;
    std::memcpy(to + 4 * x, &colour, 4);
  };
  std::size_t x = 0;
  if constexpr (PixelBytes > 1 && Red == 0) {  // One load for each pixel but the last.
    for (std::uint32_t colour = 0; x + 1 < width; ++x, from += PixelBytes) {
      std::memcpy(&colour, from, 4);
      store(x, colour);
    }
  }
  for (; x < width; ++x, from += PixelBytes)
    store(x, from[Red] | from[kGreen] << 8 | from[kBlue] << 16);
}

std::string encode_jpeg(const ImageView& image) {
  constexpr int kQuality = 90;  // Above this, stb keeps colour at full resolution: twice the time.
  std::string bytes;
  const auto append = [](void* to, void* data, int size) {
    // Nearly every call brings one byte, for which `append` is slow.
    std::copy_n(static_cast<const char*>(data), size,
                std::back_inserter(*static_cast<std::string*>(to)));
  };
  stbi_write_jpg_to_func(append, &bytes, image.width, image.height, bytes_per_pixel(image.format),
                         image.pixels, kQuality);
  return bytes.insert(kJpegMarkOffset, kJpegMark);
}

}  // namespace

int bytes_per_pixel(PixelFormat format) {
  if (format == PixelFormat::kGray) return 1;
  return format == PixelFormat::kRgb || format == PixelFormat::kBgr ? 3 : 4;
}

Image::Image(std::uint8_t* pixels, int width, int height, bool gray)
    : pixels_(pixels, std::free), width_(width), height_(height), gray_(gray) {}

Image::Image(int width, int height, bool gray) : Image(nullptr, width, height, gray) {
  check_image_size(width, height);
  const std::size_t bytes = std::size_t(width) * height * bytes_per_pixel(format());
  pixels_.reset(static_cast<std::uint8_t*>(allocate_large(bytes)));
  if (!pixels_) throw std::bad_alloc();
  std::memset(pixels_.get(), 0, bytes);
}

Image::Image(const ImageView& view, bool gray) : Image(view.width, view.height, gray) {
  const std::ptrdiff_t stride = view_of(view, {0, 0, width_, height_}).stride;
  constexpr std::array kConverters = {convert_row<1, 0>, convert_row<3, 0>, convert_row<3, 2>,
                                      convert_row<4, 0>, convert_row<4, 2>};
  const auto convert = kConverters.at(static_cast<std::size_t>(view.format));
  for (int y = 0; y < height_; ++y) convert(view.pixels + y * stride, width_, gray, pixel(0, y));
}

Image Image::read(const std::filesystem::path& path, bool gray) {
  const std::string bytes = read_file(path, kMaxImageFileBytes);
  try {
    return decode(bytes, gray);
  } catch (const Error& error) {
    throw Error({path.string()}, error.cause());
  }
}

Image Image::decode(std::string_view bytes, bool gray) {
  if (bytes.empty()) throw Error("is empty");
  check_image_file_size(bytes.size());
  auto [orientation, cut_off, more_frames, scan_end] = inspect(bytes);
  if (more_frames) throw Error(std::string(kFramesRefusal));
  if (cut_off) throw Error("is cut off");
  switch (const Container container = container_of(bytes)) {
    case Container::kUnknown:
    case Container::kUnsupported:
      refuse_failed_download(bytes, {});
      throw Error(std::string(refusal_of(bytes)));
    case Container::kPnm:
      return decode_pnm(bytes, gray);
    case Container::kWebp:
    case Container::kTiff: {
      Image stored =
          container == Container::kWebp ? decode_webp(bytes) : decode_tiff(bytes, orientation);
      return upright(gray ? Image(stored, true) : std::move(stored), orientation);
    }
    case Container::kPng:  // stb has a limit of its own, of which it would not tell.
      check_image_size(number_at(bytes, 16, 4), number_at(bytes, 20, 4));
      [[fallthrough]];
    default:
      return upright(decode_with_stb(bytes, scan_end, gray), orientation);
  }
}

Image Image::decode_with_stb(std::string_view bytes, std::size_t scan_end, bool gray) {
  int width = 0;
  int height = 0;
  int channels = 0;
  if (stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()),
                            static_cast<int>(bytes.size()), &width, &height, &channels) == 0) {
    throw Error(container_of(bytes) == Container::kJpeg
                    ? "is a damaged JPEG, or one with 12 bits, or lossless or arithmetic coding"
                    : "is damaged, or a variant of its format that is not supported");
  }
  // A BMP stored from the top has a negative height.
  check_image_size(width, std::abs(std::int64_t{height}));
  Source source = scan_end > 0 ? Source{bytes.substr(0, scan_end), kSpareZeros} : Source{bytes};
  const stbi_io_callbacks callbacks{Source::read, Source::skip, Source::at_end};
  // RGBA, because stb converts a JPEG's colours with vectors only for four channels.
  stbi_uc* pixels =
      stbi_load_from_callbacks(&callbacks, &source, &width, &height, &channels, gray ? 1 : 4);
  Image stored(pixels, width, height, gray);
  if (source.cut_off) throw Error("is cut off");
  if (pixels == nullptr) {
    const char* reason = stbi_failure_reason();
    throw Error(text("cannot be decoded: ", reason == nullptr ? "it is damaged" : reason));
  }
  if (scan_end > 0 && !source.asked_end) throw Error("is cut off");
  return stored;
}

std::string encode_image(const Image& image, const std::filesystem::path& path) {
  constexpr int kMaxJpegSide = 65'535;
  const std::string extension = lowercase(path.extension().string());
  if (extension == ".png") return encode_png(image);
  if (extension != ".jpg" && extension != ".jpeg")
    throw Error({path.string()}, "must end in .png, .jpg or .jpeg");
  if (std::max(image.width(), image.height()) > kMaxJpegSide)
    throw Error({path.string()}, "is too long for a JPEG");
  return encode_jpeg(image);
}

void Image::write(const std::filesystem::path& path) const {
  write_file(path, encode_image(*this, path));
}

bool Image::wrote(const std::filesystem::path& path) {
  const std::string start = read_start(path, kPngMarkOffset + kPngMark.size());
  const auto has = [&](std::string_view mark, std::size_t at) {
    return start.size() >= at && start.compare(at, mark.size(), mark) == 0;
  };
  return has(kJpegMark, kJpegMarkOffset) ||
         (has(kPngMark, kPngMarkOffset) &&
          number_at(start, kPngMarkOffset - 4, 4) + 4 == kPngMark.size());
}

}  // namespace yolo
