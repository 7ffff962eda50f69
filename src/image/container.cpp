#include "image/container.hpp"

#include <algorithm>
#include <array>

namespace yolo {
namespace {

using namespace std::string_view_literals;

struct Magic {
  std::string_view start;  // A full stop is any byte.
  Container container;
  std::string_view refusal = {};
};

constexpr std::string_view kHeic =
    "is a HEIC or HEIF, which is not supported; heif-convert makes a JPEG of it";
constexpr std::string_view kAvif = "is an AVIF, which is not supported; avifdec makes a PNG of it";
constexpr std::string_view kJxl = "is a JPEG XL, which is not supported; djxl makes a PNG of it";
constexpr std::string_view kJp2 = "is a JPEG 2000, which is not supported; save it as PNG";
constexpr std::string_view kVideo =
    "is a video; pipe it to - with: ffmpeg -i FILE -f image2pipe -c:v ppm -";

// The first that matches counts.
constexpr std::array<Magic, 29> kMagics = {{
    {"\xFF\xD8", Container::kJpeg},
    {"\x89PNG\r\n\x1A\n", Container::kPng},
    {"BM..........\0\0"sv, Container::kBmp},
    {"GIF8.a", Container::kGif},
    {"RIFF....WEBP", Container::kWebp},
    {"II*\0....CR"sv, Container::kUnsupported, kRawRefusal},
    {"II*\0"sv, Container::kTiff},
    {"MM\0*"sv, Container::kTiff},
    {"II+\0"sv, Container::kTiff},
    {"MM\0+"sv, Container::kTiff},
    {"IIRO", Container::kUnsupported, kRawRefusal},
    {"IIU\0"sv, Container::kUnsupported, kRawRefusal},
    {"FUJIFILMCCD-RAW", Container::kUnsupported, kRawRefusal},
    {"....ftypcrx ", Container::kUnsupported, kRawRefusal},
    {"....ftypavi", Container::kUnsupported, kAvif},
    {"....ftyphe", Container::kUnsupported, kHeic},
    {"....ftypm.f1", Container::kUnsupported, kHeic},
    {"\xFF\x0A", Container::kUnsupported, kJxl},
    {"\0\0\0\x0CJXL "sv, Container::kUnsupported, kJxl},
    {"\0\0\0\x0CjP  "sv, Container::kUnsupported, kJp2},
    {"\xFF\x4F\xFF\x51", Container::kUnsupported, kJp2},
    {"8BPS", Container::kUnsupported, "is a Photoshop file, which is not supported; save a PNG"},
    {"v/1\x01", Container::kUnsupported, "is an OpenEXR, which is not supported; save it as PNG"},
    {"....ftyp", Container::kUnknown, kVideo},
    {"RIFF....AVI ", Container::kUnknown, kVideo},
    {"\x1A\x45\xDF\xA3", Container::kUnknown, kVideo},
    {"YUV4MPEG2", Container::kUnknown, kVideo},
    {"%PDF", Container::kUnknown, "is a PDF, not a picture; pdftoppm makes pictures of it"},
    {"", Container::kUnknown, "is not a JPEG, PNG, WebP, TIFF, BMP, GIF, PBM, PGM or PPM"},
}};

const Magic& magic_of(std::string_view bytes) {
  return *std::find_if(kMagics.begin(), kMagics.end(), [&](const Magic& magic) {
    return bytes.size() >= magic.start.size() &&
           std::equal(magic.start.begin(), magic.start.end(), bytes.begin(),
                      [](char wanted, char found) { return wanted == '.' || wanted == found; });
  });
}

constexpr std::string_view kExifPrefix = "Exif\0\0"sv;

// EXIF is a TIFF file, whose first directory has entries of tag, type, count and value.
int exif_orientation(std::string_view tiff) {
  constexpr std::uint32_t kOrientationTag = 0x0112;
  if (tiff.substr(0, kExifPrefix.size()) == kExifPrefix) tiff.remove_prefix(kExifPrefix.size());
  const bool big_endian = tiff.substr(0, 2) == "MM";
  const auto read = [&](std::uint64_t at, int size) {
    return number_at(tiff, at, size, big_endian);
  };
  const std::uint64_t directory = read(4, 4);
  for (std::uint64_t index = 0; index < read(directory, 2); ++index) {
    const std::uint64_t entry = directory + 2 + 12 * index;
    const std::uint32_t value = read(entry + 8, 2);
    if (read(entry, 2) == kOrientationTag && value >= 1 && value <= 8)
      return static_cast<int>(value);
  }
  return 1;
}

// Whether a file of the same container starts at `end`.
bool is_followed(std::string_view bytes, std::uint64_t end) {
  return end > 0 && end < bytes.size() && container_of(bytes.substr(end)) == container_of(bytes);
}

struct JpegOutline {
  ContainerFacts facts;
  std::size_t end = 0;
  std::uint32_t size = 0;  // Its height and width.
  bool has_exif = false;
  bool may_list_parts = false;  // In MPF or XMP, as for a depth map or a second view.
};

JpegOutline outline_jpeg(std::string_view bytes) {
  enum : std::uint8_t { kBaseline = 0xC0, kProgressive = 0xC2, kEnd = 0xD9, kScan, kFill = 0xFF };
  enum : std::uint8_t { kApp1 = 0xE1, kApp2 };
  const auto is_restart = [](std::uint32_t marker) { return marker >= 0xD0 && marker <= 0xD7; };
  JpegOutline jpeg;
  bool in_scan = false;
  for (std::size_t at = 2; (at = bytes.find('\xFF', at)) < bytes.size() - 1;) {
    const std::uint32_t marker = static_cast<std::uint8_t>(bytes[at + 1]);
    if (marker == 0 || marker == kFill || is_restart(marker)) {
      ++at;
      continue;
    }
    if (marker == kEnd) {
      const std::size_t last = bytes.find_last_not_of('\xFF', at);
      const std::uint32_t pair = number_at(bytes, last - 1, 2);
      if (in_scan && !(pair >> 8 == kFill && is_restart(pair & 0xFF)))
        jpeg.facts.scan_end = last + 1;
      jpeg.end = at + 2;
      return jpeg;
    }
    const std::uint32_t length = number_at(bytes, at + 2, 2);
    const std::string_view body = bytes.substr(std::min(at + 4, bytes.size()), length);
    const auto starts = [&](std::string_view name) { return body.substr(0, name.size()) == name; };
    if (marker == kApp1 && starts(kExifPrefix)) {
      jpeg.has_exif = true;
      if (jpeg.facts.orientation == 1) jpeg.facts.orientation = exif_orientation(body);
    }
    jpeg.may_list_parts |=
        (marker == kApp1 && starts("http:")) || (marker == kApp2 && starts("MPF"));
    if (marker >= kBaseline && marker <= kProgressive) jpeg.size = number_at(body, 1, 4);
    in_scan = marker == kScan;
    at += 2 + length;
  }
  jpeg.facts.cut_off = true;
  return jpeg;
}

ContainerFacts inspect_jpeg(std::string_view bytes) {
  JpegOutline first = outline_jpeg(bytes);
  // A camera may also append a preview without a word, but that is smaller.
  first.facts.more_frames =
      is_followed(bytes, first.end) && !first.may_list_parts &&
      (!first.has_exif || outline_jpeg(bytes.substr(first.end)).size == first.size);
  return first.facts;
}

// A chunk is a length, a name, the data and a checksum.
ContainerFacts inspect_png(std::string_view bytes) {
  ContainerFacts facts;
  for (std::uint64_t at = 8; at + 12 <= bytes.size(); at += 12ULL + number_at(bytes, at, 4)) {
    const std::string_view name = bytes.substr(at + 4, 4);
    if (name == "IEND") return {facts.orientation, false, is_followed(bytes, at + 12)};
    if (name == "eXIf")
      facts.orientation = exif_orientation(bytes.substr(at + 8, number_at(bytes, at, 4)));
  }
  facts.cut_off = true;
  return facts;
}

}  // namespace

std::uint32_t number_at(std::string_view bytes, std::uint64_t at, int size, bool big_endian) {
  if (at + size > bytes.size()) return 0;
  std::uint32_t value = 0;
  for (int index = 0; index < size; ++index) {
    value =
        value << 8 | static_cast<std::uint8_t>(bytes[at + (big_endian ? index : size - 1 - index)]);
  }
  return value;
}

Container container_of(std::string_view bytes) {
  if (bytes.size() >= 3 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' &&
      " \t\r\n#"sv.find(bytes[2]) != std::string_view::npos) {
    return Container::kPnm;
  }
  return magic_of(bytes).container;
}

std::string_view refusal_of(std::string_view bytes) { return magic_of(bytes).refusal; }

ContainerFacts inspect(std::string_view bytes) {
  switch (container_of(bytes)) {
    case Container::kJpeg:
      return inspect_jpeg(bytes);
    case Container::kPng:
      return inspect_png(bytes);
    case Container::kBmp:
      return {1, false, is_followed(bytes, number_at(bytes, 2, 4, false))};
    case Container::kWebp: {
      const std::uint64_t end = 8ULL + number_at(bytes, 4, 4, false);
      return {exif_orientation(webp_chunk(bytes, "EXIF")), end > bytes.size(),
              is_followed(bytes, end)};
    }
    default:
      return {};
  }
}

std::string_view webp_chunk(std::string_view bytes, std::string_view name) {
  for (std::uint64_t at = 12; at + 8 <= bytes.size();) {
    const std::uint32_t length = number_at(bytes, at + 4, 4, false);
    if (bytes.substr(at, 4) == name) return bytes.substr(at + 8, length);
    at += 8ULL + length + length % 2;
  }
  return {};
}

}  // namespace yolo
