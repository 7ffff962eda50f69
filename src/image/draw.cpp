#include <stb_easy_font.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "image/heading.hpp"
#include "yolo/results.hpp"
#include "yolo/tensor.hpp"

namespace yolo {
namespace {

using Colour = std::array<std::uint8_t, 3>;

struct Rectangle {
  int left;
  int top;
  int right;
  int bottom;

  bool meets(const Rectangle& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
};

struct Caption {
  std::string words;
  Colour colour;
  Rectangle area;
};

// Light enough for black text; hues a golden angle apart keep neighbouring classes distinct.
Colour class_colour(int class_id) {
  const double hue = std::fmod(0.9 + class_id * 6 * 0.381966, 6);
  const auto level = [&](double offset) {
    const double phase = std::fmod(offset + hue, 6);
    return static_cast<std::uint8_t>(255 - 170 * std::clamp(std::min(phase, 4 - phase), 0.0, 1.0));
  };
  return {level(5), level(3), level(1)};
}

void fill(Image& image, const Rectangle& area, const Colour& colour) {
  const int channels = std::min(bytes_per_pixel(image.format()), 3);
  for (int y = std::max(area.top, 0); y < std::min(area.bottom, image.height()); ++y) {
    for (int x = std::max(area.left, 0); x < std::min(area.right, image.width()); ++x) {
      std::copy_n(colour.begin(), channels, image.pixel(x, y));
    }
  }
}

// The font has only printable ASCII; any other character becomes one question mark.
std::string printable(std::string_view label) {
  std::string result;
  for (const unsigned char letter : label) {
    const bool continues_utf8 = (letter & 0xC0) == 0x80;
    if (!continues_utf8) result += letter >= ' ' && letter <= '~' ? static_cast<char>(letter) : '?';
  }
  return result;
}

// Above the box, or else the first row down from there that is in the picture and free.
Rectangle place_caption(Size size, const Rectangle& box, const Image& image,
                        const std::vector<Caption>& placed) {
  constexpr int kRowsToTry = 3;  // Any further, and it is unclear which box a caption belongs to.
  const int left = std::max(std::min(box.left, image.width() - size.width), 0);
  const int first = box.top >= size.height ? box.top - size.height : box.top;
  const auto row = [&](int index) {
    const int top = first + index * size.height;
    return Rectangle{left, top, left + size.width, top + size.height};
  };
  for (int index = 0; index < kRowsToTry && row(index).bottom <= image.height(); ++index) {
    const auto in_the_way = [&](const Caption& other) { return other.area.meets(row(index)); };
    if (std::none_of(placed.begin(), placed.end(), in_the_way)) return row(index);
  }
  return row(0);
}

void draw_caption(Image& image, Caption& caption, int scale) {
  fill(image, caption.area, caption.colour);
  const int left = caption.area.left;
  const int top = caption.area.top;
  struct Vertex {
    float x, y, z;
    std::uint32_t colour;
  };
  std::vector<std::array<Vertex, 4>> strokes(16 * caption.words.size());
  strokes.resize(stb_easy_font_print(2, 2, caption.words.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof strokes[0])));
  const auto scaled = [&](float units) { return static_cast<int>(units) * scale; };
  for (const auto& corners : strokes) {
    fill(image,
         {left + scaled(corners[0].x), top + scaled(corners[0].y), left + scaled(corners[2].x),
          top + scaled(corners[2].y)},
         {});
  }
}

Rectangle rounded(const Box& box) {
  const auto whole = [](float x) { return static_cast<int>(std::lround(x)); };
  return {whole(box.x_min), whole(box.y_min), whole(box.x_max), whole(box.y_max)};
}

}  // namespace

void draw_heading(Image& image, int left, int top, int width, std::string_view words) {
  Caption caption{
      printable(words), {255, 255, 255}, {left, top, left + width, top + kHeadingHeight}};
  draw_caption(image, caption, 2);
}

void draw(Image& image, const std::vector<Detection>& detections) {
  const int scale = std::max((image.width() + image.height() + 400) / 850, 1);
  const int line = scale + 1;
  std::vector<Caption> captions;
  for (const Detection& detection : detections) {
    const Rectangle box = rounded(detection.box);
    const Colour colour = class_colour(detection.class_id);
    const auto [left, top, right, bottom] = box;
    for (const Rectangle& edge :
         {Rectangle{left, top, right, top + line}, Rectangle{left, bottom - line, right, bottom},
          Rectangle{left, top, left + line, bottom}, Rectangle{right - line, top, right, bottom}}) {
      fill(image, edge, colour);
    }
    std::string words =
        text(printable(detection.label), ' ', std::lround(detection.score * 100), '%');
    const Size size{(stb_easy_font_width(words.data()) + 3) * scale, 12 * scale};
    captions.push_back({std::move(words), colour, place_caption(size, box, image, captions)});
  }
  // Captions go over all the outlines, and the best over the others.
  for (auto caption = captions.rbegin(); caption != captions.rend(); ++caption) {
    draw_caption(image, *caption, scale);
  }
}

}  // namespace yolo
