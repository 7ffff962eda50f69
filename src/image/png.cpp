// stb's writer tries five filters and searches for matches, and takes longer than a network.
#include "image/png.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/checksum.hpp"
#include "image/deflate.hpp"

namespace yolo {
namespace {

void append_big_endian(std::string& to, std::size_t value) {
  for (int shift = 24; shift >= 0; shift -= 8) to += static_cast<char>(value >> shift);
}

// Both rows have a black pixel before their first. In 16 bits, so that vectors take many at once.
void paeth_filter(const std::uint8_t* row, const std::uint8_t* above, std::size_t count,
                  int channels, char* to) {
  const auto size_of = [](std::int16_t value) { return std::max<std::int16_t>(value, -value); };
  for (std::size_t at = 0; at < count; ++at) {
    const std::int16_t left = row[at];
    const std::int16_t up = above[at + channels];
    const std::int16_t corner = above[at];
    const std::int16_t from_left = size_of(up - corner);
    const std::int16_t from_up = size_of(left - corner);
    const std::int16_t from_corner = size_of(left + up - 2 * corner);
    const std::int16_t other = from_up <= from_corner ? up : corner;
    const std::int16_t guess = from_left <= std::min(from_up, from_corner) ? left : other;
    to[at] = static_cast<char>(row[at + channels] - guess);
  }
}

}  // namespace

void append_png_chunk(std::string& file, std::string_view chunk) {
  append_big_endian(file, chunk.size() - 4);
  file += chunk;
  append_big_endian(file, crc32(chunk));
}

std::string encode_png(const Image& image) {
  constexpr std::size_t kBlockBytes = 128 << 10;  // Stays in cache, and repays its table of codes.
  constexpr char kPaeth = 4;
  const ImageView view = image;
  const int channels = view.format == PixelFormat::kGray ? 1 : 3;
  const std::size_t width = view.width;
  const std::size_t row_bytes = width * channels;

  std::string file = "\x89PNG\r\n\x1A\n";
  std::string chunk = "IHDR";
  append_big_endian(chunk, width);
  append_big_endian(chunk, view.height);
  append_png_chunk(file, chunk.append({8, channels == 1 ? '\0' : '\2', 0, 0, 0}));
  append_png_chunk(file, kPngMark);

  std::vector<std::uint8_t> row(channels + row_bytes + 1);
  std::vector<std::uint8_t> above = row;
  std::string block;
  Deflater deflater;
  const std::uint8_t* from = view.pixels;
  for (int y = 0; y < view.height; ++y, row.swap(above)) {
    std::uint8_t* to = row.data() + channels;
    if (channels == 1) {
      std::memcpy(to, from, width);
      from += width;
    } else {  // Each pixel covers the alpha of the one before.
      for (std::size_t x = 0; x < width; ++x, from += 4) std::memcpy(to + 3 * x, from, 4);
    }
    block += kPaeth;
    block.resize(block.size() + row_bytes);
    paeth_filter(row.data(), above.data(), row_bytes, channels, &block[block.size() - row_bytes]);
    const bool last = y + 1 == view.height;
    if (block.size() < kBlockBytes && !last) continue;
    deflater.add(block, last, chunk.assign("IDAT"));
    append_png_chunk(file, chunk);
    block.clear();
  }
  append_png_chunk(file, "IEND");
  return file;
}

}  // namespace yolo
