#include "enhance/sheet.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "image/heading.hpp"
#include "image/resize.hpp"

namespace yolo {

Image filter_sheet(Enhancer& enhancer, const ImageView& image, EnhanceOptions options) {
  constexpr int kColumns = 4;
  constexpr int kLargest = 960;
  constexpr int kNarrowest = 200;  // For the longest name.
  constexpr int kGap = 4;
  Size panel = {image.width, image.height};
  if (std::max(panel.width, panel.height) > kLargest)
    panel = scaled_size(panel, {kLargest, kLargest}, Fit::kLetterbox);
  const Size cell = {std::max(panel.width, kNarrowest) + kGap,
                     kHeadingHeight + panel.height + kGap};
  Image sheet(kColumns * cell.width + kGap, 2 * cell.height);

  Resizer resizer;
  std::vector<float> levels(std::size_t{3} * panel.width * panel.height);
  const auto paste = [&](int place, const char* name, const ImageView& picture) {
    const int left = place % kColumns * cell.width + kGap;
    const int top = place / kColumns * cell.height;
    draw_heading(sheet, left, top, cell.width - kGap, name);
    resizer.resize(picture, Fit::kStretch, Resize::kArea, {3, panel.height, panel.width},
                   levels.data());
    const float* level = levels.data();
    for (int y = 0; y < panel.height; ++y) {
      for (int x = 0; x < panel.width; ++x) {
        std::uint8_t* pixel = sheet.pixel(left + x, top + kHeadingHeight + y);
        for (int channel = 0; channel < 3; ++channel)
          pixel[channel] = static_cast<std::uint8_t>(std::lrint(*level++ * 255));
      }
    }
  };

  int place = 0;
  paste(place++, "original", image);
  for (const Filter filter : kFilters) {
    options.filter = filter;
    paste(place++, filter_name(filter), enhancer.apply(image, options));
  }
  return sheet;
}

}  // namespace yolo
