// The formats that stb does not read or write: Netpbm, WebP, TIFF and our PNGs.
#include <sys/stat.h>

#include <array>
#include <cstring>
#include <map>
#include <random>

#include "base/files.hpp"
#include "base/text.hpp"
#include "image/deflate.hpp"
#include "image/inputs.hpp"
#include "support/checks.hpp"

namespace yolo::test {
namespace {

using namespace std::string_literals;

// The size, then each pixel's channels; or the error.
std::string decoded(std::string_view bytes, bool gray = false) {
  try {
    Image image = Image::decode(bytes, gray);
    std::string words = text(image.width(), 'x', image.height());
    for (int at = 0; at < image.width() * image.height() * (gray ? 1 : 4); ++at) {
      if (gray || at % 4 != 3) words += text(' ', int{image.pixel(0, 0)[at]});
    }
    return words;
  } catch (const Error& error) {
    return error.what();
  }
}

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(0, 2)), nullptr, 16));
  return bytes;
}

// Uncompressed, with `tags` in place of the defaults: RGB, two pixels by one.
std::string tiff_file(const std::string& pixels, std::map<int, int> tags = {}) {
  const auto size = static_cast<int>(pixels.size());
  tags.insert({{256, 2}, {257, 1}, {258, 8}, {262, 2}, {273, 0}, {277, 3}, {279, size}});
  tags[273] = 8 + 2 + 12 * static_cast<int>(tags.size()) + 4;
  std::string file = "II*\0\x08\0\0\0"s;
  const auto add = [&](std::initializer_list<int> shorts) {
    for (const int value : shorts)
      file += {static_cast<char>(value), static_cast<char>(value >> 8)};
  };
  add({static_cast<int>(tags.size())});
  for (const auto& [tag, value] : tags) add({tag, 3, 1, 0, value, 0});
  add({0, 0});
  return file + pixels;
}

TEST_CASE("every form of Netpbm") {
  CHECK(decoded("P1 3 1\n1 01", true) == "3x1 0 255 0");
  CHECK(decoded("P4 3 2\n\xA0\x40", true) == "3x2 0 255 0 255 0 255");
  CHECK(decoded("P2\r\n# a comment\r\n2 1 15\r\n15 3", true) == "2x1 255 51");
  CHECK(decoded("P3 1 1 255 10 20 30\n") == "1x1 10 20 30");
  CHECK(decoded("P5 2 1 1023\n\x03\xFF\x02\x01", true) == "2x1 255 128");
  CHECK(decoded("P6 1 1 65535\n\x0A\x0A\x14\x14\xFF\x01") == "1x1 10 20 254");
  CHECK(decoded("P5 1 1 100\n\xFF") == "1x1 255 255 255");
  CHECK(decoded("P5 1 1 255\n#", true) == "1x1 35");
  CHECK(decoded("P2 2 1 255 100") == "is cut off");
  for (const char* file : {"P5 1 1 0\na", "P5 1 -1 255\na", "P5 99999999999 1 255\n"})
    CHECK_CONTAINS(decoded(file), "is a damaged");
}

TEST_CASE("WebP: still, turned and animated") {
  const std::string still = from_hex(
      "5249464624000000574542505650384c170000002f010000100f700aa82bf89ec2e308ffc1830a44f43f0000");
#ifdef YOLO_HAS_WEBP
  CHECK(decoded(still) == "2x1 10 20 30 200 100 50");
  CHECK(decoded(still, true) == "2x1 18 124");
  CHECK(decoded(from_hex(
            "524946465800000057454250565038580a000000180000000100000000005650384c170000002f01000010"
            "0f700aa82bf89ec2e308ffc1830a44f43f0000455849461a0000004d4d002a000000080001011200030000"
            "00010006000000000000")) == "1x2 10 20 30 200 100 50");
  CHECK(decoded(from_hex(
            "524946468800000057454250565038580a00000002000000010000000000414e494d060000000000000000"
            "00414e4d462e000000000000000000010000000000000000025650384c160000002f010000000f700aa82b"
            "f89ec263fe83071588e87f00414e4d4626000000000000000000010000000000000000005650384c0e0000"
            "002f01000000071011fd0f4444ff03")) == "2x1 10 20 30 200 100 50");
#else
  CHECK_CONTAINS(decoded(still), "is a WebP, which this build cannot read; install libwebp-dev");
#endif
  CHECK(decoded(still.substr(0, still.size() - 3)) == "is cut off");
}

TEST_CASE("TIFF: colour, alpha, 16 bits, orientation, and what is refused") {
  const std::string rgb = "\x0A\x14\x1E\xC8\x64\x32";
#ifdef YOLO_HAS_TIFF
  CHECK(decoded(tiff_file(rgb)) == "2x1 10 20 30 200 100 50");
  CHECK(decoded(tiff_file(rgb, {{274, 8}})) == "1x2 200 100 50 10 20 30");
  CHECK(decoded(tiff_file(rgb, {{274, 3}})) == "2x1 200 100 50 10 20 30");
  CHECK(decoded(tiff_file("\x0A\x14\x1E\x80\xC8\x64\x32\x01", {{277, 4}, {338, 2}})) ==
        "2x1 10 20 30 200 100 50");
  CHECK(decoded(tiff_file("\x01\x40\xFF\xFF", {{258, 16}, {262, 1}, {277, 1}}), true) ==
        "2x1 64 255");
  const std::string file = tiff_file(rgb);
  CHECK(decoded(file.substr(0, file.size() - 1)) == "is cut off");
  CHECK(decoded(file.substr(0, 30)) == "is cut off");
  std::string lost_field = tiff_file(rgb, {{318, 5000}});  // The white point, at that offset.
  lost_field.replace(lost_field.find("\x3E\x01\x03\0\x01"s), 5, "\x3E\x01\x05\0\x02"s);
  CHECK(decoded(lost_field) == "is cut off");
  CHECK_CONTAINS(decoded(tiff_file(rgb, {{254, 1}})), "RAW");
  CHECK_CONTAINS(decoded(tiff_file(rgb, {{258, 32}, {339, 3}})), "not supported");
  CHECK_CONTAINS(decoded(tiff_file(rgb, {{256, 60000}, {257, 60000}})), "past the limit");
#else
  CHECK_CONTAINS(decoded(tiff_file(rgb)),
                 "is a TIFF, which this build cannot read; install libtiff");
#endif
}

TEST_CASE("a format that cannot be read is named") {
  CHECK_CONTAINS(decoded("\0\0\0\x18"s + "ftypheic"), "HEIC");
  CHECK_CONTAINS(decoded("\0\0\0\x18"s + "ftypavif"), "AVIF");
  CHECK_CONTAINS(decoded("\0\0\0\x18"s + "ftypisom"), "ffmpeg");
  CHECK_CONTAINS(decoded("II*\0\x10\0\0\0CR\x02"s), "RAW");
  CHECK_CONTAINS(decoded("<!DOCTYPE html>"), "web page");
  CHECK_CONTAINS(
      decoded("\x89PNG\r\n\x1A\n\0\0\0\x0DIHDR\0\1\0\0\0\1\0\0\x08\2\0\0\0crc.\0\0\0\0IENDcrc."s),
      "65536x65536 is past the limit");
}

TEST_CASE("a folder's images are found by extension in any case, or else by content") {
  const TemporaryFolder folder;
  for (const char* name : {"a.HEIC", "b.Nef", "c.CR3", "notes", "x.ti"}) folder.write(name, "?");
  for (const char* name : {"d", "e.jpg_large", "e.jpg.bak", "e.jpg~", ".1.tmp"})
    folder.write(name, "\xFF\xD8\xFF");
  REQUIRE(mkfifo((folder / "f.jpg").c_str(), 0600) == 0);
  std::string found;
  for (const Input& input : find_inputs({folder.path()})) found += input.name + input.fault + ' ';
  CHECK(found == "a.HEIC b.Nef c.CR3 d e.jpg_large f.jpgis not a regular file ");
}

TEST_CASE("a list may have comments and backslashes, and so may a file's name") {
  const TemporaryFolder folder;
  for (const char* name : {"x/a.jpg", "#b #2.jpg", "c\\d.jpg"}) folder.write(name, "");
  std::string found;
  const fs::path list =
      folder.write("list.txt", "# all\nx/a.jpg\t# first\nx\\a.jpg\n#b #2.jpg\nc\\d.jpg\n");
  for (const Input& input : find_inputs({list}))
    found += fs::path(input.path).lexically_relative(folder.path()).string() + '|';
  CHECK(found == "x/a.jpg|x/a.jpg|#b #2.jpg|c\\d.jpg|");
}

TEST_CASE("a written PNG has exactly the pixels, and is known for one of ours") {
  std::mt19937 random(1);
  const TemporaryFolder folder;
  const fs::path path = folder / "a.PNG";
  for (int trial = 0; trial < 24; ++trial) {
    const bool gray = trial % 2 == 0;
    const bool many_blocks = trial < 2;
    const int width = many_blocks ? 400 : 1 + static_cast<int>(random() % 120);
    const int height = many_blocks ? 350 : 1 + static_cast<int>(random() % 12);
    // Runs of any length, of levels so unequally common that Huffman's codes would be too long.
    std::vector<std::uint8_t> levels;
    while (levels.size() < 3U * width * height) {
      const std::size_t length = random() % 50 == 0 ? random() % (1 + 40 * trial) : 1;
      levels.insert(levels.end(), length, trial % 3 == 2 ? random() : __builtin_ctz(random()));
    }
    const Image image({levels.data(), width, height, PixelFormat::kRgb}, gray);
    image.write(path);
    Image back = Image::read(path, gray);
    REQUIRE((back.width() == width && back.height() == height));
    CHECK(std::memcmp(back.pixel(0, 0), ImageView(image).pixels,
                      std::size_t{gray ? 1U : 4U} * width * height) == 0);
  }
  CHECK(Image::wrote(path));
  CHECK_CONTAINS(error_of([&] { Image(1, 1).write(folder / "a.gif"); }), "must end in .png");
}

TEST_CASE("a zlib stream ends with the Adler-32 of all its blocks, which stb does not check") {
  std::string bytes(300'001, '\xFF');
  for (std::size_t at = 0; at < bytes.size(); at += 97) bytes[at] = static_cast<char>(at);
  std::string stream;
  Deflater deflater;
  deflater.add(std::string_view(bytes).substr(0, 77), false, stream);
  deflater.add(std::string_view(bytes).substr(77), true, stream);
  CHECK(stream.substr(stream.size() - 4) == from_hex("5d498bce"));  // By zlib.
}

TEST_CASE("an image copies a view of any format and stride") {
  const std::array<std::uint8_t, 10> bytes = {1, 2, 3, 4, 0, 5, 6, 7, 8, 0};
  const auto lower_pixel = [&](PixelFormat format) {
    Image image({bytes.data(), 1, 2, format, 5});
    const std::uint8_t* pixel = image.pixel(0, 1);
    return text(+pixel[0], +pixel[1], +pixel[2], ' ', +pixel[3]);
  };
  CHECK(lower_pixel(PixelFormat::kGray) == "555 255");
  for (const auto format : {PixelFormat::kRgb, PixelFormat::kRgba})
    CHECK(lower_pixel(format) == "567 255");
  for (const auto format : {PixelFormat::kBgr, PixelFormat::kBgra})
    CHECK(lower_pixel(format) == "765 255");
}

TEST_CASE("writing through a link keeps the link, and a pipe is not replaced") {
  const TemporaryFolder folder;
  fs::create_symlink(folder.write("real", "old"), folder / "link");
  write_file(folder / "link", "new");
  CHECK(contents(folder / "real") == "new");
  const fs::path pipe = folder / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  std::fstream reader(pipe, std::ios::in | std::ios::out);
  write_file(pipe, "x");
  REQUIRE(fs::is_fifo(pipe));
  CHECK(reader.get() == 'x');
}

}  // namespace
}  // namespace yolo::test
