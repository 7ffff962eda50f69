// Gamma correction, and the colour balance before it.
#include "enhance/filters.hpp"

namespace yolo::enhance {
namespace {

double gamma_of(const EnhanceOptions& options) {
  return options.gamma.value_or(options.filter == Filter::kRestoredGcClahe ? 1.6 : 1.2);
}

struct Totals {
  std::uint64_t sum = 0;
  int highest = 0;

  void add(std::uint64_t more, int high) {
    sum += more;
    highest = std::max(highest, high);
  }
};

Channels<Totals> channel_totals(Workspace& work) {
  const int bands = work.band_count();
  auto* parts = work.scratch.values<Channels<Totals>>(bands);
  work.for_bands(bands, [&](const Band& band) {
    Channels<Totals> part;
    for (int y = band.begin; y < band.end; ++y) {
      for (int channel = 0; channel < 3; ++channel) {
        const Summary row = work.kernels.summarize(work.planes.line(y, channel), work.width);
        part[channel].add(row.sum, row.highest);
      }
    }
    parts[band.index] = part;
  });
  Channels<Totals> totals;
  for (int band = 0; band < bands; ++band) {
    for (int channel = 0; channel < 3; ++channel)
      totals[channel].add(parts[band][channel].sum, parts[band][channel].highest);
  }
  return totals;
}

/// When every byte takes the same curve, there is no need for planes.
void apply_to_bytes(Workspace& work, const Curve& curve) {
  const int bytes = bytes_per_pixel(work.source.format);
  work.for_bands(work.band_count(), [&](const Band& band) {
    for (int y = band.begin; y < band.end; ++y) {
      work.kernels.look_up(curve.data(), work.source.pixels + y * work.source.stride,
                           work.width * bytes, bytes == 4,
                           work.target.pixels + y * work.target.stride);
    }
  });
}

}  // namespace

Channels<Curve> tone_curves(Workspace& work, const EnhanceOptions& options) {
  Channels<Curve> curves;
  curves.fill(identity_curve());
  if (options.filter == Filter::kClahe) return curves;

  const bool balances = options.filter == Filter::kRestoredGcClahe && !work.gray;
  Channels<Totals> totals;
  if (balances || options.normalize) totals = channel_totals(work);
  if (balances) {
    const double pixels = static_cast<double>(work.width) * work.height;
    curves[1] = balance_curve(totals[1].sum / pixels, options.balance / options.green_divisor);
    curves[2] = balance_curve(totals[2].sum / pixels, options.balance);
  }
  Curve gamma{};
  for (int channel = 0; channel < 3; ++channel) {
    const int peak = options.normalize ? curves[channel][totals[channel].highest] : 255;
    if (channel == 0 || options.normalize) gamma = gamma_curve(gamma_of(options), peak);
    curves[channel] = compose(curves[channel], gamma);
  }
  return curves;
}

void correct_gamma(Workspace& work, const EnhanceOptions& options) {
  if (!options.normalize && work.source.format == work.target.format)
    return apply_to_bytes(work, gamma_curve(gamma_of(options), 255));

  work.split();
  const Channels<Curve> curves = tone_curves(work, options);
  work.for_bands(work.band_count(), [&](const Band& band) {
    for (int y = band.begin; y < band.end; ++y) {
      for (int channel = 0; channel < 3; ++channel) {
        std::uint8_t* line = work.planes.line(y, channel);
        work.kernels.look_up(curves[channel].data(), line, work.width, false, line);
      }
      work.emit(y, work.planes[y]);
    }
  });
}

}  // namespace yolo::enhance
