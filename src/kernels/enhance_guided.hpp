// The dark channel, and the guided filter that smooths it.
#pragma once

#include "kernels/enhance_levels.hpp"

namespace yolo::YOLO_ISA::enhance {

YOLO_INLINE std::int16_t lesser(std::int16_t a, std::int16_t b) { return a < b ? a : b; }
YOLO_INLINE std::int16_t greater(std::int16_t a, std::int16_t b) { return a > b ? a : b; }

inline void darken(Pixels pixels, DarkWeights weights, const std::int16_t* limits, int count,
                   std::int16_t* __restrict to) {
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    const auto half = [&](int channel) YOLO_LAMBDA {
      const auto product =
          static_cast<std::uint16_t>(line(pixels, channel)[x] * weights.of[channel]);
      return static_cast<std::int16_t>(product >> 1);
    };
    const std::int16_t darkest = lesser(lesser(half(0), half(1)), half(2));
    to[x] = lesser(static_cast<std::int16_t>(darkest - kMiddleDarkness), limits[x]);
  }
}

inline void least(const std::int16_t* a, const std::int16_t* b, int count,
                  std::int16_t* __restrict to) {
  for (int x = 0; x < count; ++x) to[x] = lesser(a[x], b[x]);
}

inline void confine(const std::int16_t* from, int count, int lowest, int highest,
                    std::int16_t* __restrict to) {
  for (int x = 0; x < count; ++x) to[x] = lesser(greater(from[x], lowest), highest);
}

inline int greatest(const std::int16_t* values, int count) {
  std::int16_t found = values[0];
  for (int x = 0; x < count; ++x) found = greater(found, values[x]);
  return found;
}

/// Where the sums of a channel or darkness (3), and of a product of two, lie among the moments.
constexpr int kFactors = 4;
constexpr int product_moment(int a, int b) { return kFactors + a * (7 - a) / 2 + b; }

inline void slide_moments(GuidedRow entering, GuidedRow leaving, int count,
                          Lines<std::int32_t> sums) {
  for (std::ptrdiff_t x = 0; x < count; x += kLanes) {
    const auto factor = [&](const GuidedRow& row, int index) YOLO_LAMBDA {
      if (index == 3) return read(row.darkness + x);
      return read(line(row.pixels, index) + x) - splat_ints(kMiddleLevel);
    };
    const auto add = [&](int moment, Ints change) YOLO_LAMBDA {
      write(line(sums, moment) + x, read(line(sums, moment) + x) + change);
    };
    Ints in[kFactors];
    Ints out[kFactors];
    YOLO_UNROLL
    for (int a = 0; a < kFactors; ++a) {
      in[a] = factor(entering, a);
      out[a] = factor(leaving, a);
    }
    YOLO_UNROLL
    for (int a = 0; a < kFactors; ++a) add(a, in[a] - out[a]);
    YOLO_UNROLL
    for (int a = 0; a < 3; ++a) {
      YOLO_UNROLL
      for (int b = a; b < kFactors; ++b)
        add(product_moment(a, b), product_change(in[a], in[b], out[a], out[b]));
    }
  }
}

inline void slide(const std::int32_t* entering, const std::int32_t* leaving, int count,
                  std::int32_t* sums) {
  for (std::ptrdiff_t x = 0; x < count; x += kLanes)
    write(sums + x, read(sums + x) + read(entering + x) - read(leaving + x));
}

/// Mirrors a row into its margins without repeating the edge, as often as it takes.
inline void fill_margins(std::int32_t* row, int width, int margin) {
  const auto reverse = [](const std::int32_t* __restrict last, int count,
                          std::int32_t* __restrict to) {
    for (std::ptrdiff_t x = 0; x < count; ++x) to[x] = last[-x];
  };
  if (margin < width) {
    reverse(row + margin, margin, row - margin);
    reverse(row + width - 2, margin, row + width);
    return;
  }
  for (int step = 1; step <= margin; ++step) {
    row[-step] = row[width == 1 ? 0 : step];
    row[width - 1 + step] = row[width == 1 ? 0 : width - 1 - step];
  }
}

/// The means of a box that moves along a row of column sums, at a cost that its size does not
/// change.
class BoxMeans {
 public:
  BoxMeans() = default;
  BoxMeans(std::int32_t* columns, const GuidedJob& job, int shift)
      : entering_(columns + job.radius), leaving_(columns - job.radius - 1), shift_(shift) {
    fill_margins(columns, job.width, job.radius + 1);
    const int side = 2 * job.radius + 1;
    std::int32_t sum = 0;
    for (int x = 0; x < side; ++x) sum += leaving_[x] >> shift;
    before_ = splat_ints(sum);
    scale_ = static_cast<float>(1 << shift) / static_cast<float>(side * side);
  }

  /// Of the next `count` pixels, times `gain`.
  void next(int count, float gain, float* means) {
    const Floats scale = splat(scale_ * gain);
    const std::int32_t* entering = entering_;
    const std::int32_t* leaving = leaving_;
    const int shift = shift_;
    Ints before = before_;
    map_vectors(count, means, [&](std::ptrdiff_t x) YOLO_LAMBDA {
      const Ints changes =
          shift_down(read(entering + x), shift) - shift_down(read(leaving + x), shift);
      return to_floats(running_sums(changes, before)) * scale;
    });
    before_ = before;
    entering_ += count;
    leaving_ += count;
  }

 private:
  Ints before_;
  const std::int32_t* entering_;
  const std::int32_t* leaving_;
  int shift_;
  float scale_;
};

// Solves by L D L', which unlike cofactors stays accurate when the channels move together.
inline void fit(const GuidedJob& job, Lines<std::int32_t> sums, Lines<std::int32_t> coefficients) {
  BoxMeans boxes[kMoments];
  for (int moment = 0; moment < kMoments; ++moment) {
    const int shift = moment < 3 ? 0 : moment == 3 ? job.darkness_shift : job.product_shift;
    boxes[moment] = {line(sums, moment), job, shift};
  }
  const Floats epsilon = splat(job.epsilon);
  const Floats slope_scale = splat(job.slope_scale);
  const Floats offset_scale = splat(job.offset_scale);

  for_chunks(job.width, [&](std::ptrdiff_t start, int count) YOLO_LAMBDA {
    alignas(Floats) float means[kMoments][kChunk];
    for (int moment = 0; moment < kMoments; ++moment) boxes[moment].next(count, 1, means[moment]);
    for (std::ptrdiff_t x = 0; x < count; x += kLanes) {
      const auto mean = [&](int moment) YOLO_LAMBDA { return read(means[moment] + x); };
      const auto covariance = [&](int a, int b) YOLO_LAMBDA {
        return mean(product_moment(a, b)) - mean(a) * mean(b);
      };
      const auto invert = [&](Floats variance) YOLO_LAMBDA {
        return quotient(splat(1), magnitude(variance) + epsilon);
      };
      const Floats rg = covariance(0, 1);
      const Floats rb = covariance(0, 2);
      const Floats rd = covariance(0, 3);
      const Floats over_r = invert(covariance(0, 0));
      const Floats g_by_r = rg * over_r;
      const Floats b_by_r = rb * over_r;
      const Floats over_g = invert(covariance(1, 1) - g_by_r * rg);
      const Floats gb = covariance(1, 2) - g_by_r * rb;
      const Floats gd = covariance(1, 3) - g_by_r * rd;
      const Floats b_by_g = gb * over_g;
      const Floats over_b = invert(covariance(2, 2) - b_by_r * rb - b_by_g * gb);
      const Floats blue = (covariance(2, 3) - b_by_r * rd - b_by_g * gd) * over_b;
      const Floats green = gd * over_g - b_by_g * blue;
      const Floats red = rd * over_r - b_by_r * blue - g_by_r * green;
      const Floats offset = mean(3) - blue * mean(2) - green * mean(1) - red * mean(0);
      write(line(coefficients, 0) + start + x, truncate(red * slope_scale));
      write(line(coefficients, 1) + start + x, truncate(green * slope_scale));
      write(line(coefficients, 2) + start + x, truncate(blue * slope_scale));
      write(line(coefficients, 3) + start + x, truncate(offset * offset_scale));
    }
  });
}

inline void recover(const GuidedJob& shared_job, Lines<std::int32_t> sums, Pixels from, Pixels to) {
  const GuidedJob job = shared_job;  // Stores of bytes might otherwise change it.
  BoxMeans boxes[kCoefficients];
  for (int index = 0; index < kCoefficients; ++index)
    boxes[index] = {line(sums, index), job, job.coefficient_shift};

  for_chunks(job.width, [&](std::ptrdiff_t start, int count) YOLO_LAMBDA {
    alignas(Floats) float means[kCoefficients][kChunk];
    for (int index = 0; index < kCoefficients; ++index) {
      const float scale = index < 3 ? job.slope_scale : job.offset_scale;
      boxes[index].next(count, job.transmission_slope / scale, means[index]);
    }
    for (std::ptrdiff_t x = 0; x < count; x += kLanes) {
      Floats levels[3];
      Floats transmission = read(means[3] + x) + splat(job.transmission_base);
      YOLO_UNROLL
      for (int channel = 0; channel < 3; ++channel) {
        levels[channel] = to_floats(read(line(from, channel) + start + x));
        transmission =
            transmission + read(means[channel] + x) * (levels[channel] - splat(kMiddleLevel));
      }
      const Floats gain =
          quotient(splat(1), clamp(transmission, job.min_transmission, job.max_transmission));
      YOLO_UNROLL
      for (int channel = 0; channel < 3; ++channel) {
        // What would be whole but for rounding errors must not be truncated to the level below.
        const float background = job.background[channel];
        const Floats scene =
            (levels[channel] - splat(background)) * gain + splat(background + 0x1p-9F);
        write(line(to, channel) + start + x, truncate(clamp(scene, 0, 255)));
      }
    }
  });
}

}  // namespace yolo::YOLO_ISA::enhance
