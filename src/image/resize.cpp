#include "image/resize.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <climits>
#include <cstring>

#include "image/view.hpp"

namespace yolo {
namespace {

constexpr float kBorder = 0.5F;

float ratio(std::int64_t a, int b) { return static_cast<float>(a) / static_cast<float>(b); }

int in_proportion(int side, int to, int from) {
  return static_cast<int>(std::clamp<std::int64_t>(std::int64_t{side} * to / from, 1, INT_MAX));
}

std::array<int, 3> rgb_order(PixelFormat format) {
  if (format == PixelFormat::kGray) return {0, 0, 0};
  const bool reversed = format == PixelFormat::kBgr || format == PixelFormat::kBgra;
  return {reversed ? 2 : 0, 1, reversed ? 0 : 2};
}

// With weights in 256ths, the sums fit in 16 bits, which doubles the lanes.
void mix_rows(const std::uint8_t* upper, std::uint16_t upper_weight, const std::uint8_t* lower,
              std::uint16_t lower_weight, std::ptrdiff_t count, float* __restrict to) {
  for (std::ptrdiff_t at = 0; at < count; ++at)
    to[at] = static_cast<std::uint16_t>(upper[at] * upper_weight + lower[at] * lower_weight);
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
      // Eigen's own constructor stores the lanes one by one, and the load then waits for them.
      const float lanes [[gnu::vector_size(16)]] = {level(0), level(1), level(2), 0};
      Pixel whole;
      std::memcpy(whole.data(), &lanes, sizeof(lanes));
      return whole;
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
  const std::array<int, 3> order = rgb_order(image.format);
  if (channels == 1) {  // stb's weights, which sum to 256 and so leave grey as it is.
    scale_line<1>(pixels, bytes, to, [=](const std::uint8_t* pixel, int /*channel*/) {
      return (77 * pixel[order[0]] + 150 * pixel[order[1]] + 29 * pixel[order[2]]) >> 8;
    });
  } else {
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

// Down first, on whole runs of bytes, which leaves one step across for each output.
void Resizer::sample(ImageView image, const Sampling& where, Size size, float* output) {
  constexpr int kWhole = 256;
  constexpr float kRounder = 0x1p23F;  // Adding it leaves no fraction.
  image = checked_view(image);
  across_.plan(image.width, where.left, where.step_x, size.width);
  down_.plan(image.height, where.top, where.step_y, size.height);
  const int bytes = bytes_per_pixel(image.format);
  const int left = across_.taps.front().first;
  const std::ptrdiff_t run = std::ptrdiff_t{across_.taps.back().last - left + 1} * bytes;
  for (Taps& taps : across_.taps) {
    taps = {(taps.first - left) * bytes, (taps.last - left) * bytes, taps.first_weight / kWhole,
            taps.last_weight / kWhole};
  }
  const std::ptrdiff_t length = std::ptrdiff_t{3} * size.width;
  lines_[0].values.resize(run + 3);
  lines_[1].values.resize(length + 1);
  float* const mixed = lines_[0].values.data();
  float* const line = lines_[1].values.data();
  const std::array<int, 3> order = rgb_order(image.format);

  const std::uint8_t* const corner = image.pixels + std::ptrdiff_t{left} * bytes;
  for (const Taps& rows : down_.taps) {
    const int lower = static_cast<int>(rows.last_weight * kWhole);
    const int upper = rows.first_weight + rows.last_weight > 0 ? kWhole - lower : 0;
    mix_rows(corner + rows.first * image.stride, upper, corner + rows.last * image.stride, lower,
             run, mixed);
    // A pixel's fourth lane spills into the next, which the last row lacks.
    const bool in_place = order[2] == 2 && &rows != &down_.taps.back();
    float* to = in_place ? output : line;
    for (const Taps taps : across_.taps) {
      using Eigen::Array4f;
      const Array4f sum = taps.first_weight * Array4f::Map(mixed + taps.first) +
                          taps.last_weight * Array4f::Map(mixed + taps.last);
      Array4f::Map(to) = (sum + kRounder - kRounder) * (1.F / 255);
      to += 3;
    }
    for (std::ptrdiff_t at = 0; !in_place && at < length; at += 3) {
      for (int channel = 0; channel < 3; ++channel)
        output[at + channel] = line[at + order[channel]];
    }
    output += length;
  }
}

}  // namespace yolo
