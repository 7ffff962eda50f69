// Filters that make underwater pictures clearer. docs/filters.md defines each one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "yolo/export.h"
#include "yolo/image.hpp"

namespace yolo {

enum class Filter {
  kGc,               ///< Gamma correction.
  kClahe,            ///< Contrast-limited adaptive histogram equalisation of each channel.
  kGcClahe,          ///< The one, and then the other.
  kRestoredGcClahe,  ///< The same, after green and blue are balanced.
  kRows,             ///< Removal of water scattering, by the dark channel.
  kRghs,             ///< Relative global histogram stretching.
};

constexpr std::array<Filter, 6> kFilters = {Filter::kGc,      Filter::kClahe,
                                            Filter::kGcClahe, Filter::kRestoredGcClahe,
                                            Filter::kRows,    Filter::kRghs};

/// "gc", "clahe", "gc-clahe", "restored-gc-clahe", "rows" or "rghs".
YOLO_API const char* filter_name(Filter filter);
YOLO_API Filter find_filter(std::string_view name);

/// The defaults are the study's. Each filter reads only its own options.
struct EnhanceOptions {
  Filter filter = Filter::kRestoredGcClahe;

  // Gamma correction.
  std::optional<double> gamma = {};  ///< By default 1.2, or 1.6 for kRestoredGcClahe.
  bool normalize = false;            ///< Divide by each channel's highest value, and not by 255.

  // CLAHE.
  int grid = 8;     ///< Tiles along each side.
  double clip = 4;  ///< The limit of a bin, as a multiple of the mean bin; 0 for none.

  // The colour balance of kRestoredGcClahe and kRghs.
  double balance = 127.5;        ///< Green and blue are scaled to this mean.
  double green_divisor = 1.275;  ///< Then kRestoredGcClahe divides green by this.

  // kRows.
  int window = 9;   ///< The side of the dark channel's window, which is odd.
  int radius = 50;  ///< Of the guided filter.
  double epsilon = 0.001;
  double min_transmission = 0.1;
  double max_transmission = 0.9;

  // kRghs.
  double tail = 0.001;    ///< The share of values on each side of the mode that a stretch ignores.
  double spread = 0.655;  ///< Sigma, as a share of the mode.
  std::array<double, 3> kappa = {1.1, 0.9, 0.9};        ///< For red, green and blue.
  std::array<double, 3> residual = {0.83, 0.95, 0.97};  ///< The light left after a metre of water.
  double distance = 4;                                  ///< In metres.
  int diameter = 5;                                     ///< Of the bilateral filter; odd.
  double sigma_color = 25;
  double sigma_space = 25;
  double lightness_tail = 0.001;  ///< The share of pixels that become black, and white.
  double chroma = 1.3;            ///< The gain of the weakest colours.
};

/// Throws if an option is out of its range, as `Enhancer::apply` would.
YOLO_API void validate(const EnhanceOptions& options);

/// Pixels that someone else owns, to be written.
struct MutableImageView {
  std::uint8_t* pixels = nullptr;
  int width = 0;
  int height = 0;
  PixelFormat format = PixelFormat::kRgb;
  std::ptrdiff_t stride = 0;  ///< Bytes from one row to the next; 0 if the rows have no gaps.
};

/// The memory and threads to filter pictures, for one thread of the caller at a time. Frames of one
/// size and options reuse the same memory. Results are the same bytes for every
/// instruction set and number of threads.
class YOLO_API Enhancer {
 public:
  /// 0 threads is every core that the process may use. `isa` is as in ModelOptions.
  explicit Enhancer(int threads = 0, const std::string& isa = {});
  Enhancer(Enhancer&& other) noexcept;
  Enhancer& operator=(Enhancer&& other) noexcept;
  ~Enhancer();

  /// `output` has the size of `image`, and any format, but kGray only if `image` has it. It may be
  /// the very same pixels; otherwise the two must not overlap. Alpha comes out as 255.
  void apply(const ImageView& image, const MutableImageView& output, const EnhanceOptions& options);

  /// The same, into a new picture: grey for kGray, and otherwise RGBA.
  Image apply(const ImageView& image, const EnhanceOptions& options);
  void apply_in_place(Image& image, const EnhanceOptions& options);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace yolo
