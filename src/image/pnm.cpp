#include "image/pnm.hpp"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <vector>

#include "base/text.hpp"
#include "image/container.hpp"
#include "image/image_limits.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

bool is_pnm_blank(int letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

// The words of a header or of a text file. `Next` gives each byte, and EOF after the last.
template <class Next>
class PnmWords {
 public:
  explicit PnmWords(Next next) : next_(next) {}

  // With the one blank that ends it, unless it is a text PBM's lone digit.
  int number(bool one_digit = false) {
    int letter = get();
    while (is_pnm_blank(letter)) letter = get();
    if (letter == EOF) throw Error("is cut off");
    int value = 0;
    for (; letter >= '0' && letter <= '9' && value < INT_MAX / 10; letter = get()) {
      value = 10 * value + (letter - '0');
      if (one_digit) return value;
    }
    if (letter != EOF && !is_pnm_blank(letter))
      throw Error("is a damaged PBM, PGM or PPM: a number is wrong or too large");
    return value;
  }

 private:
  int get() {
    int letter = next_();
    if (letter != '#') return letter;
    while (letter != '\n' && letter != '\r' && letter != EOF) letter = next_();
    return letter;
  }

  Next next_;
};

struct PnmHeader {
  bool is_text;
  bool is_bitmap;
  int channels;
  int width;
  int height;
  int brightest;

  template <class Words>
  PnmHeader(char kind, Words& words)
      : is_text(kind <= '3'),
        is_bitmap(kind == '1' || kind == '4'),
        channels(kind == '3' || kind == '6' ? 3 : 1),
        width(words.number()),
        height(words.number()),
        brightest(is_bitmap ? 1 : words.number()) {
    check_image_size(width, height);
    if (brightest < 1 || brightest > UINT16_MAX)
      throw Error("is a damaged PGM or PPM: its largest value must be from 1 to 65535");
  }

  std::size_t row_samples() const { return std::size_t{1} * width * channels; }
  std::size_t row_bytes() const {
    if (is_text) return row_samples();  // At the least.
    return is_bitmap ? (row_samples() + 7) / 8 : row_samples() * (brightest > UINT8_MAX ? 2 : 1);
  }
};

// The 8-bit level of any sample, even of one above the brightest.
std::vector<std::uint8_t> pnm_levels(const PnmHeader& header) {
  std::vector<std::uint8_t> levels(UINT16_MAX + 1, UINT8_MAX);
  for (int sample = 0; sample < header.brightest; ++sample)
    levels[sample] = (sample * UINT8_MAX + header.brightest / 2) / header.brightest;
  if (header.is_bitmap) std::swap(levels[0], levels[1]);
  return levels;
}

}  // namespace

Image decode_pnm(std::string_view bytes, bool gray) {
  std::size_t at = 2;
  PnmWords words([&] { return at < bytes.size() ? static_cast<std::uint8_t>(bytes[at++]) : EOF; });
  const PnmHeader header(bytes[1], words);
  if ((bytes.size() - at) / header.row_bytes() < std::size_t(header.height))
    throw Error("is cut off");
  const auto refuse_frame_at = [&](std::size_t end) {
    if (container_of(trim(bytes.substr(end))) == Container::kPnm)
      throw Error(std::string(kFramesRefusal));
  };
  if (!header.is_text) refuse_frame_at(at + header.row_bytes() * header.height);
  const auto* row = reinterpret_cast<const std::uint8_t*>(bytes.data() + at);
  ImageView view{row, header.width, header.height,
                 header.channels == 1 ? PixelFormat::kGray : PixelFormat::kRgb};
  if (!header.is_text && header.brightest == UINT8_MAX) return Image(view, gray);

  const std::vector<std::uint8_t> levels = pnm_levels(header);
  std::vector<std::uint8_t> samples(header.row_samples() * header.height);
  const auto convert = [&](const auto& sample_at) {
    const std::size_t count = header.row_samples();
    for (auto to = samples.begin(); to != samples.end(); row += header.row_bytes()) {
      for (std::size_t x = 0; x < count; ++x) *to++ = levels[sample_at(x)];
    }
  };
  if (header.is_text) {
    convert([&](std::size_t) { return std::min(words.number(header.is_bitmap), UINT16_MAX); });
    refuse_frame_at(at);
  } else if (header.is_bitmap) {
    convert([&](std::size_t x) { return row[x / 8] >> (7 - x % 8) & 1; });
  } else if (header.brightest > UINT8_MAX) {
    convert([&](std::size_t x) { return row[2 * x] << 8 | row[2 * x + 1]; });
  } else {
    convert([&](std::size_t x) { return row[x]; });
  }
  view.pixels = samples.data();
  return Image(view, gray);
}

bool starts_frame(std::string_view start) { return start == "P5" || start == "P6"; }

void read_frame(std::streambuf& stream, std::string& frame) {
  constexpr std::size_t kMaxHeaderBytes = 1 << 16;
  const auto next = [&] {
    if (frame.size() > kMaxHeaderBytes) throw Error("has a header that does not end");
    const int letter = stream.sbumpc();
    if (letter != EOF) frame += static_cast<char>(letter);
    return letter;
  };
  if (frame.empty()) {
    while (is_pnm_blank(stream.sgetc())) stream.sbumpc();
    if (next() == EOF) return;
    if (next() == EOF) throw Error("is cut off");
  }
  if (!starts_frame(frame)) throw Error("is not a binary PPM or PGM, as the frames before it are");
  PnmWords words(next);
  const PnmHeader header(frame[1], words);
  const std::size_t start = frame.size();
  const std::size_t bytes = header.row_bytes() * header.height;
  check_image_file_size(bytes);
  frame.resize(start + bytes);
  const auto wanted = static_cast<std::streamsize>(bytes);
  if (stream.sgetn(frame.data() + start, wanted) != wanted) throw Error("is cut off");
}

}  // namespace yolo
