#include "image/resize.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <climits>

#include "image/view.hpp"

namespace yolo {
namespace {

constexpr float kBorder = 0.5F;

float ratio(std::int64_t a, int b) { return static_cast<float>(a) / static_cast<float>(b); }

int in_proportion(int side, int to, int from) {
  return static_cast<int>(std::clamp<std::int64_t>(std::int64_t{side} * to / from, 1, INT_MAX));
}

}  // namespace

Size scaled_size(Size image, Size network, Fit fit) {
  if (fit == Fit::kStretch) return network;
  const bool by_width =
      fit == Fit::kCrop ? image.width < image.height
                        : ratio(network.width, image.width) < ratio(network.height, image.height);
  if (by_width) return {network.width, in_proportion(image.height, network.width, image.width)};
  const int height = fit == Fit::kCrop ? network.width : network.height;
  return {in_proportion(image.width, height, image.height), height};
}

// Corners are aligned. Darknet's last row keeps only its first term, so where rounding puts it just
// short of the source's last row, it comes out almost black. Its answers depend on that.
Resizer::Taps Resizer::bilinear(int source, int scaled, int at, bool darkens_last) {
  const float step = ratio(source - 1, std::max(scaled - 1, 1));
  const bool last = at == scaled - 1;
  if (last && !darkens_last) return {source - 1, source - 1, 1, 0};
  const float position = static_cast<float>(at) * step;
  const int first = std::min(static_cast<int>(position), source - 1);
  const float fraction = position - static_cast<float>(first);
  if (last || first == source - 1) return {first, first, 1 - fraction, 0};
  return {first, first + 1, 1 - fraction, fraction};
}

// In units of 1/scaled of a source pixel, where every edge is a whole number. An output is wider
// than an input, so it covers at least two.
Resizer::Taps Resizer::area(int source, int scaled, int at) {
  const std::int64_t begin = std::int64_t{at} * source;
  const std::int64_t end = begin + source;
  const std::int64_t first = begin / scaled;
  const std::int64_t last = (end - 1) / scaled;
  return {static_cast<int>(first), static_cast<int>(last),
          ratio((first + 1) * scaled - begin, source), ratio(end - last * scaled, source)};
}

void Resizer::Axis::plan(int source, int scaled, int outputs, Fit fit, Resize method,
                         bool vertical) {
  const int offset = (outputs - scaled) / 2;
  const int count = fit == Fit::kLetterbox ? std::min(scaled, outputs) : outputs;
  border = (outputs - count) / 2;
  inner_weight = ratio(scaled, source);
  taps.clear();
  taps.reserve(outputs);  // Whatever the shape of the next picture.
  for (int output = border; output < border + count; ++output) {
    const int at = std::clamp(output - offset, 0, scaled - 1);
    taps.push_back(method == Resize::kArea && scaled < source
                       ? area(source, scaled, at)
                       : bilinear(source, scaled, at, vertical && method == Resize::kDarknet));
  }
}

void Resizer::Axis::plan(int source, double start, double step, int outputs) {
  border = 0;
  taps.resize(outputs);
  for (int output = 0; output < outputs; ++output) {
    const double centre = start + (output + 0.5) * step;
    const float inside = centre >= 0 && centre <= source ? 1 : 0;
    const double position = std::clamp(centre - 0.5, 0.0, source - 1.0);
    const auto first = static_cast<int>(position);
    const float fraction = inside * static_cast<float>(position - first);
    taps[output] = {first, std::min(first + 1, source - 1), inside - fraction, fraction};
  }
}

Resizer::Resizer() {
  for (std::size_t level = 0; level < levels_.size(); ++level)
    levels_[level] = static_cast<float>(level) / 255;
}

// Eigen's arrays are vectors on every CPU, ARMv7 included, and round as plain floats do. A colour
// pixel takes four lanes, of which the next one overwrites the last.
template <int Channels, class Read>
void Resizer::scale_line(const std::uint8_t* pixels, int pixel_bytes, float* to, Read read) const {
  using Pixel = Eigen::Array<float, Channels == 1 ? 1 : 4, 1>;
  const auto pixel = [&](int x) {
    const auto level = [&](int channel) {
      return levels_[read(pixels + std::ptrdiff_t{x} * pixel_bytes, channel)];
    };
    if constexpr (Channels == 1) {
      return Pixel(level(0));
    } else {
      return Pixel(level(0), level(1), level(2), 0);
    }
  };
  const float inner_weight = across_.inner_weight;
  for (const Taps taps : across_.taps) {
    Pixel sums = taps.first_weight * pixel(taps.first);
    for (int x = taps.first + 1; x < taps.last; ++x) sums += inner_weight * pixel(x);
    Pixel::Map(to) = sums + taps.last_weight * pixel(taps.last);
    to += Channels;
  }
}

const float* Resizer::scaled_line(const ImageView& image, int y, int channels) {
  Line& line = lines_[y % 2];
  float* to = line.values.data();
  if (line.y == y) return to;
  line.y = y;
  const int bytes = bytes_per_pixel(image.format);
  const std::uint8_t* pixels = image.pixels + y * image.stride;
  const bool reversed = image.format == PixelFormat::kBgr || image.format == PixelFormat::kBgra;
  const int red = reversed ? 2 : 0;
  const int green = bytes == 1 ? 0 : 1;
  const int blue = bytes == 1 ? 0 : 2 - red;
  if (channels == 1) {  // stb's weights, which sum to 256 and so leave grey as it is.
    scale_line<1>(pixels, bytes, to, [=](const std::uint8_t* pixel, int /*channel*/) {
      return (77 * pixel[red] + 150 * pixel[green] + 29 * pixel[blue]) >> 8;
    });
  } else {
    const std::array<int, 3> order = {red, green, blue};
    scale_line<3>(pixels, bytes, to,
                  [=](const std::uint8_t* pixel, int channel) { return pixel[order[channel]]; });
  }
  return to;
}

void Resizer::blend_lines(const ImageView& image, Taps taps, int channels, float* to) {
  const auto count = static_cast<Eigen::Index>(across_.taps.size()) * channels;
  using Eigen::ArrayXf;
  const float* sum = scaled_line(image, taps.first, channels);
  float sum_weight = taps.first_weight;
  for (int y = std::min(taps.first + 1, taps.last); y <= taps.last; ++y) {
    const float* line = scaled_line(image, y, channels);
    const float weight = y == taps.last ? taps.last_weight : down_.inner_weight;
    ArrayXf::Map(to, count) =
        sum_weight * ArrayXf::Map(sum, count) + weight * ArrayXf::Map(line, count);
    sum = to;
    sum_weight = 1;
  }
}

void Resizer::resize(ImageView image, Fit fit, Resize method, const Shape& shape, float* output) {
  if (shape.channels != 1 && shape.channels != 3) {
    throw Error(text("the network takes ", shape.channels, " channels, but an image has 1 or 3"));
  }
  image = checked_view(image);

  const Size scaled = scaled_size({image.width, image.height}, {shape.width, shape.height}, fit);
  across_.plan(image.width, scaled.width, shape.width, fit, method, false);
  down_.plan(image.height, scaled.height, shape.height, fit, method, true);
  write(image, shape, output);
}

void Resizer::sample(const ImageView& image, const Sampling& where, Size size, float* output) {
  across_.plan(image.width, where.left, where.step_x, size.width);
  down_.plan(image.height, where.top, where.step_y, size.height);
  write(checked_view(image), {3, size.height, size.width}, output);
}

void Resizer::write(const ImageView& image, const Shape& shape, float* output) {
  const int length = shape.width * shape.channels;
  for (Line& line : lines_) {
    line.y = -1;
    line.values.resize(length + 1);
  }

  float* written = output;
  std::ptrdiff_t y = down_.border;
  for (const Taps& taps : down_.taps) {
    float* row = output + (y++ * shape.width + across_.border) * shape.channels;
    std::fill(written, row, kBorder);
    blend_lines(image, taps, shape.channels, row);
    written = row + across_.taps.size() * shape.channels;
  }
  std::fill(written, output + shape.count(), kBorder);
}

}  // namespace yolo
