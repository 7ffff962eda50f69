// Decoding, writing and drawing on pictures.
#include "yolo/image.hpp"

#include <array>

#include "support/checks.hpp"

namespace yolo::test {
namespace {

using namespace std::string_literals;
using Colour = std::array<int, 3>;

Colour colour_at(Image& image, int x, int y) {
  return {image.pixel(x, y)[0], image.pixel(x, y)[1], image.pixel(x, y)[2]};
}

std::string fault_of(std::string_view bytes) {
  return error_of([&] { Image::decode(bytes); });
}

std::string little_endian(std::initializer_list<int> words) {
  std::string bytes;
  for (const unsigned word : words) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

std::string bmp(int width, int height, const std::string& rows) {
  const int planes_and_bits = 1 | 24 << 16;
  return "BM" + little_endian({0, 0, 54, 40, width, height, planes_and_bits, 0, 0, 0, 0, 0, 0}) +
         rows;
}

// Each is two pixels: (10, 20, 30), then (200, 100, 50).
const std::string kPpm = "P6\n# a comment\n2 1\n255\n\x0A\x14\x1E\xC8\x64\x32";
const std::string kBmp = bmp(2, 1, "\x1E\x14\x0A\x32\x64\xC8\0\0"s);
const std::string kPng =
    "\x89\x50\x4E\x47\x0D\x0A\x1A\x0A\x00\x00\x00\x0D\x49\x48\x44\x52\x00\x00\x00\x02\x00\x00\x00"
    "\x01\x08\x02\x00\x00\x00\x7B\x40\xE8\xDD\x00\x00\x00\x0F\x49\x44\x41\x54\x78\x9C\x63\xE4\x12"
    "\x91\xDB\x17\x20\x02\x00\x04\x14\x01\x60\xBA\xEB\xC2\x59\x00\x00\x00\x00\x49\x45\x4E\x44\xAE"
    "\x42\x60\x82"s;
const std::string kGif =
    "\x47\x49\x46\x38\x37\x61\x02\x00\x01\x00\x81\x00\x00\x0A\x14\x1E\xC8\x64\x32\x00\x00\x00\x00"
    "\x00\x00\x2C\x00\x00\x00\x00\x02\x00\x01\x00\x00\x08\x05\x00\x01\x04\x08\x08\x00\x3B"s;

// A smooth picture with no symmetry.
std::string jpeg() {
  Image image(75, 70);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      std::copy_n(Colour{3 * x, 3 * y, 90}.begin(), 3, image.pixel(x, y));
    }
  }
  const TemporaryFolder folder;
  image.write(folder / "a.jpg");
  return contents(folder / "a.jpg");
}

std::string with_segment(std::string file, const std::string& body) {
  const std::size_t length = body.size() + 2;
  return file.insert(2, "\xFF\xE1"s + char(length >> 8) + char(length) + body);
}

std::string exif(char orientation, bool big_endian) {
  return big_endian
             ? "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + "\0\0"s
             : "Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"s + orientation + "\0\0\0"s;
}

TEST_CASE("lossless formats give their pixels") {
  for (const std::string& file : {kPpm, kBmp, kPng, kGif, bmp(2, -1, kBmp.substr(54))}) {
    INFO(file.substr(0, 2));
    Image image = Image::decode(file);
    REQUIRE(image.width() == 2);
    REQUIRE(image.height() == 1);
    CHECK(colour_at(image, 0, 0) == Colour{10, 20, 30});
    CHECK(colour_at(image, 1, 0) == Colour{200, 100, 50});
    CHECK(*Image::decode(file, true).pixel(1, 0) == 124);
  }
}

TEST_CASE("a written JPEG reads back, and is known for one of ours") {
  Image image = Image::decode(jpeg());
  REQUIRE(image.width() == 75);
  REQUIRE(image.height() == 70);
  const Colour colour = colour_at(image, 60, 10);
  CHECK(std::abs(colour[0] - 180) + std::abs(colour[1] - 30) + std::abs(colour[2] - 90) < 10);

  const TemporaryFolder folder;
  CHECK(Image::wrote(folder.write("ours.jpg", jpeg())));
  CHECK(!Image::wrote(project_path("weights/scenes/scene-1.jpg")));
  CHECK(!Image::wrote(folder.write("empty.jpg", "")));
  CHECK_CONTAINS(error_of([&] { image.write(folder / "no/a.jpg"); }), "a.jpg: cannot be written");
}

TEST_CASE("a JPEG is turned as its EXIF orientation says") {
  const std::string file = jpeg();
  for (const bool gray : {false, true}) {
    Image stored = Image::decode(file, gray);
    for (char orientation = 1; orientation <= 8; ++orientation) {
      INFO(int{orientation});
      Image image = Image::decode(with_segment(file, exif(orientation, gray)), gray);
      REQUIRE(image.width() == (orientation <= 4 ? 75 : 70));
      int wrong = 0;
      for (int row = 0; row < 70; ++row) {
        for (int column = 0; column < 75; ++column) {
          // Where the standard puts the stored row and column, for each orientation.
          const std::array<std::array<int, 2>, 8> places = {{{column, row},
                                                             {74 - column, row},
                                                             {74 - column, 69 - row},
                                                             {column, 69 - row},
                                                             {row, column},
                                                             {69 - row, column},
                                                             {69 - row, 74 - column},
                                                             {row, 74 - column}}};
          const auto [x, y] = places.at(orientation - 1);
          if (!std::equal(image.pixel(x, y), image.pixel(x, y) + (gray ? 1 : 3),
                          stored.pixel(column, row)))
            ++wrong;
        }
      }
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("broken EXIF data, and bytes after the picture, are ignored") {
  const std::string file = jpeg();
  CHECK(Image::decode(with_segment(file, exif(9, true))).width() == 75);
  for (std::size_t length = 0; length < 24; ++length) {
    CHECK(Image::decode(with_segment(file, exif(6, true).substr(0, length))).width() == 75);
  }
  CHECK(Image::decode(file + "a phone's video").width() == 75);
}

TEST_CASE("a file that is cut off is an error, wherever the cut falls") {
  const std::string rows(3 * 8 * 20, 'x');
  const std::string thumbnail = "\xFF\xD8\xFF\xD9";
  // A GIF's last two bytes come after its pixels.
  for (const std::string& file :
       {with_segment(jpeg(), thumbnail), kPng, kPpm, "P6 8 20 255\n" + rows, bmp(8, 20, rows),
        kGif.substr(0, kGif.size() - 2)}) {
    for (std::size_t length = 0; length < file.size(); ++length) {
      INFO(length, " bytes of ", file.substr(0, 2));
      CHECK(fault_of(file.substr(0, length)) != "no error");
    }
  }
  CHECK(fault_of("P6 8 20 255\n" + rows) == "no error");
  CHECK(fault_of("P6 8 21 255\n" + rows) == "is cut off");
}

TEST_CASE("a JPEG's scan must be whole, whatever comes before its end marker") {
  const std::string file = jpeg();
  const std::string open = file.substr(0, file.size() - 2);
  CHECK(fault_of(open.substr(0, open.size() - 100) + "\xFF\xD9") == "is cut off");
  for (const std::string& extra : {"\xFF\xFF"s, "\0\0\0\0\0\0"s, "\xFF\xFE\0\x03!"s})
    CHECK(fault_of(open + extra + "\xFF\xD9") == "no error");
}

TEST_CASE("further frames are an error, but what a camera appends is not") {
  const std::string plain = jpeg();
  const std::string photo = with_segment(plain, exif(1, true));
  for (const std::string& file : {plain, photo, kPng, kPpm, "P2 1 1 255 7\n"s,
                                  std::string(kBmp).replace(2, 4, little_endian({62}))}) {
    CHECK_CONTAINS(fault_of(file + file), "-c:v ppm -");
  }
  CHECK(fault_of(photo + contents(kScene)) == "no error");
  CHECK(fault_of(std::string(plain).insert(2, "\xFF\xE2\0\x06MPF\0"s) + plain) == "no error");
  CHECK(fault_of(with_segment(plain, "http://ns.adobe.com/xap/1.0/") + plain) == "no error");
}

TEST_CASE("what is no picture says why") {
  CHECK(fault_of("") == "is empty");
  CHECK_CONTAINS(fault_of("words"), "is not a JPEG, PNG");
  CHECK_CONTAINS(fault_of("P5 20000 20000 255\n"), "past the limit of 250 megapixels");
  const TemporaryFolder folder;
  CHECK_CONTAINS(error_of([&] { Image::read(folder.write("a.png", "")); }), "a.png: is empty");
}

int count_in_row(Image& image, int y, const Colour& colour) {
  int count = 0;
  for (int x = 0; x < image.width(); ++x) count += colour_at(image, x, y) == colour ? 1 : 0;
  return count;
}

TEST_CASE("a box is outlined under its caption, and its inside is left alone") {
  Image image(200, 100);
  draw(image, {{0, "dog", 0.5F, {20, 30, 120, 80}}});
  const Colour colour = colour_at(image, 20, 50);
  CHECK(colour != Colour{});
  CHECK(count_in_row(image, 30, colour) == 100);
  CHECK(count_in_row(image, 79, colour) == 100);
  CHECK(count_in_row(image, 50, colour) == 4);
  CHECK(count_in_row(image, 80, colour) == 0);
  CHECK(count_in_row(image, 17, colour) == 0);
  const int caption_width = count_in_row(image, 18, colour);
  CHECK(caption_width > 20);
  CHECK(count_in_row(image, 24, colour) < caption_width - 7);  // The letters.
}

TEST_CASE("two classes of one box both keep their captions") {
  const Detection car{2, "car", 0.7F, {20, 30, 120, 80}};
  const Detection truck{7, "truck", 0.6F, car.box};
  Image alone(200, 100);
  Image both(200, 100);
  draw(alone, {truck});
  draw(both, {car, truck});
  const Colour colour = colour_at(alone, 20, 18);
  for (int y = 20; y < 30; ++y) {
    CHECK(std::equal(alone.pixel(20, y), alone.pixel(20 + count_in_row(alone, 18, colour), y),
                     both.pixel(20, y + 12)));
  }
  CHECK(colour_at(both, 20, 18) != colour);
}

TEST_CASE("drawing stays inside the picture, whatever the box and the label") {
  for (const bool gray : {false, true}) {
    Image image(3, 2, gray);
    const std::string label = "\xE9\xAD\x9A\n\x7F" + std::string(500, 'W');
    draw(image, {{79, label, 1, {0, 0, 3, 2}}, {0, "", 0, {3, 2, 3, 2}}});
    CHECK(*image.pixel(0, 0) != 0);
  }
}

}  // namespace
}  // namespace yolo::test
