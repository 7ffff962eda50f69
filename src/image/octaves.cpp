#include "image/octaves.hpp"

#include <algorithm>

#include "base/numbers.hpp"
#include "image/view.hpp"

namespace yolo {
namespace {

// The mean of each 2x2 pixels. An odd last row or column counts twice.
template <int Bytes>
void halve(const ImageView& image, std::uint8_t* __restrict to) {
  const std::ptrdiff_t pairs = image.width / 2;
  for (int y = 0; y < image.height; y += 2) {
    const std::uint8_t* upper = image.pixels + y * image.stride;
    const std::uint8_t* lower = y + 1 < image.height ? upper + image.stride : upper;
    const auto put = [&](std::ptrdiff_t left, std::ptrdiff_t right) {
      for (int at = 0; at < Bytes; ++at)
        *to++ =
            (upper[left + at] + upper[right + at] + lower[left + at] + lower[right + at] + 2) >> 2;
    };
    for (std::ptrdiff_t x = 0; x < pairs; ++x) put(2 * x * Bytes, (2 * x + 1) * Bytes);
    if (image.width % 2 != 0) put(2 * pairs * Bytes, 2 * pairs * Bytes);
  }
}

}  // namespace

void Octaves::build(const ImageView& image) {
  const int bytes = bytes_per_pixel(image.format);
  views_.assign(1, checked_view(image));
  std::size_t total = 0;
  while (std::min(views_.back().width, views_.back().height) > 1) {
    const int width = divide_up(views_.back().width, 2);
    const int height = divide_up(views_.back().height, 2);
    views_.push_back({nullptr, width, height, image.format, std::ptrdiff_t{width} * bytes});
    total += views_.back().stride * height;
  }
  if (pixels_.size() < total) pixels_.resize(total);

  std::uint8_t* to = pixels_.data();
  for (std::size_t octave = 1; octave < views_.size(); ++octave) {
    (bytes == 1 ? halve<1> : bytes == 3 ? halve<3> : halve<4>)(views_[octave - 1], to);
    views_[octave].pixels = to;
    to += views_[octave].stride * views_[octave].height;
  }
}

void Octaves::sample(Resizer& resizer, Sampling where, Size size, float* output) const {
  std::size_t octave = 0;
  for (; octave + 1 < views_.size() && std::min(where.step_x, where.step_y) >= 2; ++octave)
    where = {where.left / 2, where.top / 2, where.step_x / 2, where.step_y / 2};
  resizer.sample(views_[octave], where, size, output);
}

}  // namespace yolo
