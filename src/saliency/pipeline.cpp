#include "saliency/pipeline.hpp"

#include <algorithm>
#include <cstring>

#include "base/numbers.hpp"

namespace yolo::saliency {
namespace {

constexpr std::size_t kSpareBytes = 256;  // What kernels may touch past either end of a line.

std::int16_t* row_of(const Plane& plane, int y) { return plane.values + y * plane.pitch; }

std::int16_t* as_shorts(std::uint8_t* bytes) { return reinterpret_cast<std::int16_t*>(bytes); }

// The five rows of a level that make row `y` of the next.
template <class Row>
auto rows_around(int y, int height, const Row& row) {
  std::array<decltype(row(0)), 5> rows{};
  for (int tap = 0; tap < 5; ++tap) rows[tap] = row(std::clamp(2 * y + tap - 2, 0, height - 1));
  return rows;
}

}  // namespace

// More threads than channels would have little to do.
Pipeline::Pipeline(const RowKernels& kernels, int threads)
    : kernels_(kernels), pool_(std::min(threads, kChannels)), scratch_(pool_.size()) {}

void Pipeline::prepare(const Scales& scales) {
  if (scales.picture.width == scales_.picture.width &&
      scales.picture.height == scales_.picture.height && scales.halvings == scales_.halvings &&
      scales.gap == scales_.gap) {
    return;
  }
  scales_ = scales;
  const std::size_t bytes = lay_out(nullptr);
  if (bytes > capacity_) {
    scales_ = {};  // In case there is no memory.
    memory_ = Pages(bytes);
    capacity_ = bytes;
    scales_ = scales;
  } else {
    std::memset(memory_.data(), 0, bytes);
  }
  lay_out(memory_.data());
}

// Returns the bytes that it takes. Without memory, it only counts them.
std::size_t Pipeline::lay_out(std::byte* memory) {
  std::size_t used = 0;
  const auto take = [&](std::size_t bytes) {
    const std::size_t start = used + kSpareBytes;
    used = start + round_up(bytes, kSpareBytes / 4) + kSpareBytes;
    return memory == nullptr ? nullptr : reinterpret_cast<std::uint8_t*>(memory) + start;
  };
  const auto plane = [&](int level) {
    const auto [width, height] = scales_.size(level);
    const std::ptrdiff_t pitch = round_up(width, kRowStep) + kMargin;
    return Plane{as_shorts(take(pitch * (height + 1) * 2)), width, height, pitch};
  };
  const auto ring = [&](int level, std::size_t pixel_bytes) {
    const auto [width, height] = scales_.size(level);
    const std::size_t pitch = round_up(width, kRowStep) * pixel_bytes;
    return Ring{take(pitch * std::min(height, kTaps)), pitch, 0};
  };

  for (Plane& colour : colours_) colour = plane(0);
  for (Pyramid& pyramid : pyramids_) {
    for (int level = 0; level < scales_.depth(); ++level) pyramid[level] = plane(level);
  }
  for (Sum& sum : channels_) sum.plane = plane(kCentres - 1);
  orientation_.plane = plane(kCentres - 1);
  map_.plane = plane(kCentres - 1);
  for (Scratch& scratch : scratch_) {
    for (std::uint8_t*& line : scratch.lines.rows)
      line = take(std::size_t{4} * scales_.picture.width);
    for (int halvings = 1; halvings < scales_.halvings; ++halvings)
      scratch.pixels.at(halvings) = ring(halvings - scales_.halvings, 4);
    if (scales_.halvings > 0) {
      for (Ring& colour : scratch.colours) colour = ring(-1, 2);
    }
    for (int level = 1; level < scales_.depth(); ++level) scratch.surrounds[level] = plane(level);
    for (int level = 0; level < kCentres; ++level) {
      for (Plane& contrast : scratch.contrasts[level]) contrast = plane(level);
      if (level + 1 < kCentres) scratch.sums[level] = plane(level);
    }
  }
  return used;
}

// Makes the rows that it needs of the finer levels, on demand.
const std::uint8_t* Pipeline::pixel_row(int halvings, int y, Scratch& scratch) const {
  if (halvings == 0) return picture_.pixels + y * picture_.stride;
  Ring& ring = scratch.pixels[halvings];
  if (y >= ring.next) {
    const Size from = scales_.size(halvings - 1 - scales_.halvings);
    const auto rows =
        rows_around(y, from.height, [&](int row) { return pixel_row(halvings - 1, row, scratch); });
    kernels_.halve_pixels(rows.data(), from.width,
                          halvings == 1 ? bytes_per_pixel(picture_.format) : 4, ring.row(y),
                          scratch.lines);
    ring.next = y + 1;
  }
  return ring.row(y);
}

void Pipeline::split_row(int halvings, int y, std::array<std::int16_t*, 3> to,
                         Scratch& scratch) const {
  const int width = scales_.size(halvings - scales_.halvings).width;
  const std::uint8_t* pixels = pixel_row(halvings, y, scratch);
  int pixel_bytes = 4;
  if (halvings == 0) {  // The caller's rows have no margin.
    pixel_bytes = bytes_per_pixel(picture_.format);
    std::copy_n(pixels, width * pixel_bytes, scratch.lines.rows[0]);
    pixels = scratch.lines.rows[0];
  }
  if (picture_.format == PixelFormat::kBgr || picture_.format == PixelFormat::kBgra)
    std::swap(to[0], to[2]);
  kernels_.split(pixels, width, pixel_bytes, to.data());
}

// These rows of red, green and blue at level 0.
void Pipeline::make_colours(int first, int end, Scratch& scratch) const {
  const auto each_colour = [](const auto& row) { return std::array{row(0), row(1), row(2)}; };
  for (Ring& ring : scratch.pixels) ring.next = 0;
  int next = std::max(2 * first - 2, 0);
  for (int y = first; y < end; ++y) {
    const auto to = each_colour([&](int colour) { return row_of(colours_[colour], y); });
    if (scales_.halvings == 0) {
      split_row(0, y, to, scratch);
      continue;
    }
    const Size from = scales_.size(-1);
    for (; next < std::min(2 * y + 3, from.height); ++next) {
      split_row(scales_.halvings - 1, next, each_colour([&](int colour) {
                  return as_shorts(scratch.colours[colour].row(next));
                }),
                scratch);
    }
    for (int colour = 0; colour < 3; ++colour) {
      const auto rows = rows_around(
          y, from.height, [&](int row) { return as_shorts(scratch.colours[colour].row(row)); });
      kernels_.halve(rows.data(), from.width, to[colour], scratch.lines);
    }
  }
}

void Pipeline::halve(const Plane& from, const Plane& to, const Scratch& scratch) const {
  for (int y = 0; y < to.height; ++y) {
    const auto rows = rows_around(y, from.height, [&](int row) { return row_of(from, row); });
    kernels_.halve(rows.data(), from.width, row_of(to, y), scratch.lines);
  }
}

void Pipeline::make_pyramid(int feature, const Scratch& scratch) const {
  const Pyramid& pyramid = pyramids_[feature];
  for (int level = 1; level < scales_.depth(); ++level)
    halve(pyramid[level - 1], pyramid[level], scratch);
}

void Pipeline::enter(Contest& contest, const Plane& map, Tops tops, int floor) const {
  contest.enter(tops, floor, [&](bool negative, int threshold) {
    return kernels_.peaks(map, negative, threshold);
  });
}

void Pipeline::sum_channel(int channel, const Scratch& scratch) {
  const int first = channel <= kRedGreen ? channel : channel + 1;
  const int last = channel == kRedGreen ? kBlueYellow : first;
  Contest contest;
  int entered = 0;
  std::array<std::array<int, kMaxTerms>, kCentres> entries{};
  std::array<int, kCentres> counts{};
  for (int feature = first; feature <= last; ++feature) {
    const Pyramid& pyramid = pyramids_[feature];
    // A surround meets both of its centres on one way down.
    for (int surround = scales_.gap; surround < scales_.depth(); ++surround) {
      const int finest = std::max(surround - scales_.gap - 1, 0);
      Plane around = pyramid[surround];
      for (int level = surround - 1; level >= finest; --level) {
        if (level < kCentres && level <= surround - scales_.gap) {
          const Plane& map = scratch.contrasts[level][counts[level]];
          enter(contest, map, kernels_.contrast(pyramid[level], around, feature < kFirstAngle, map),
                Contest::kFeatureFloor);
          entries[level][counts[level]++] = entered++;
        }
        if (level == finest) break;
        kernels_.enlarge(around, scratch.surrounds[level]);
        around = scratch.surrounds[level];
      }
    }
  }

  Sum& sum = channels_[channel];
  for (int level = 0; level < kCentres; ++level) {
    const Plane& to = level + 1 < kCentres ? scratch.sums[level] : sum.plane;
    if (level > 0) halve(scratch.sums[level - 1], to, scratch);
    std::array<Term, kMaxTerms> terms{};
    for (int at = 0; at < counts[level]; ++at)
      terms[at] = {scratch.contrasts[level][at].values, contest.weight(entries[level][at])};
    sum.top = kernels_.weigh(terms.data(), counts[level], level > 0, to);
  }
  sum.floor = contest.floor();
}

template <std::size_t Count>
void Pipeline::combine(const std::array<const Sum*, Count>& parts, Sum& sum) const {
  Contest contest;
  for (const Sum* part : parts) enter(contest, part->plane, {{part->top, 0}}, part->floor);
  std::array<Term, Count> terms{};
  for (std::size_t at = 0; at < Count; ++at)
    terms[at] = {parts[at]->plane.values, contest.weight(static_cast<int>(at))};
  sum.top = kernels_.weigh(terms.data(), Count, false, sum.plane);
  sum.floor = contest.floor();
}

Plane Pipeline::run(const ImageView& picture, const Scales& scales) {
  picture_ = picture;
  prepare(scales);

  const int height = colours_[0].height;
  const int bands = std::min(pool_.size(), divide_up(height, 16));
  pool_.run(bands, [&](int band, int thread) {
    make_colours(height * band / bands, height * (band + 1) / bands, scratch_[thread]);
  });
  const int dark = dark_limit(kernels_.intensity(colours_.data(), pyramids_[kIntensity][0]));
  pool_.run(2, [&](int task, int thread) {
    const Scratch& scratch = scratch_[thread];
    if (task == 0) {
      kernels_.opponents(colours_.data(), dark, pyramids_[kRedGreen][0], pyramids_[kBlueYellow][0]);
      make_pyramid(kRedGreen, scratch);
      make_pyramid(kBlueYellow, scratch);
      return;
    }
    make_pyramid(kIntensity, scratch);
    for (int level = 0; level < scales_.depth(); ++level) {
      std::array<Plane, kAngles> angles{};
      for (int at = 0; at < kAngles; ++at) angles[at] = pyramids_[kFirstAngle + at][level];
      kernels_.orientations(pyramids_[kIntensity][level], angles.data(), scratch.lines);
    }
  });
  pool_.run(kChannels, [&](int channel, int thread) { sum_channel(channel, scratch_[thread]); });
  const Sum* const sums = channels_.data();
  combine<kAngles>({sums + 2, sums + 3, sums + 4, sums + 5}, orientation_);
  combine<3>({sums, sums + 1, &orientation_}, map_);
  return map_.plane;
}

}  // namespace yolo::saliency
