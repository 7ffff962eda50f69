#include "yolo/enhance.hpp"

#include "api/model_files.hpp"
#include "base/text.hpp"
#include "enhance/filters.hpp"
#include "image/view.hpp"
#include "runtime/isa.hpp"

namespace yolo {
namespace {

/// JPEG's limit. It bounds the rows that the filters keep.
constexpr int kMaxFilteredSide = 65535;

void check_range(const char* name, double value, double lowest, double highest) {
  if (!(value >= lowest && value <= highest))
    throw Error(text(name, " must be from ", lowest, " to ", highest, ", not ", value));
}

void check_odd(const char* name, int value, int highest) {
  check_range(name, value, 1, highest);
  if (value % 2 == 0) throw Error(text(name, " must be odd, not ", value));
}

void check_filterable(const ImageView& image) {
  check_image_size(image.width, image.height);
  if (std::max(image.width, image.height) > kMaxFilteredSide) {
    throw Error(text("an image of ", image.width, 'x', image.height,
                     " is past the filters' limit of ", kMaxFilteredSide, " pixels a side"));
  }
}

}  // namespace

const char* filter_name(Filter filter) {
  switch (filter) {
    case Filter::kGc:
      return "gc";
    case Filter::kClahe:
      return "clahe";
    case Filter::kGcClahe:
      return "gc-clahe";
    case Filter::kRestoredGcClahe:
      return "restored-gc-clahe";
    case Filter::kRows:
      return "rows";
    case Filter::kRghs:
      return "rghs";
  }
  throw Error(text("there is no filter number ", static_cast<int>(filter)));
}

Filter find_filter(std::string_view name) {
  std::string names;
  for (const Filter filter : kFilters) {
    if (lowercase(name) == filter_name(filter)) return filter;
    names += text(names.empty() ? "" : ", ", filter_name(filter));
  }
  throw Error(text("there is no filter ", name, "; the filters are ", names));
}

void validate(const EnhanceOptions& options) {
  filter_name(options.filter);
  check_range("gamma", options.gamma.value_or(1), 0.01, 100);
  check_range("grid", options.grid, 1, 64);
  check_range("clip", options.clip, 0, 256);
  check_range("balance", options.balance, 1, 255);
  check_range("the green divisor", options.green_divisor, 0.1, 10);
  check_odd("window", options.window, 255);
  check_range("radius", options.radius, 0, 500);  // Past this, a column's sum might overflow.
  check_range("epsilon", options.epsilon, 1e-5, 100);
  check_range("the least transmission", options.min_transmission, 0.01, 1);
  check_range("the greatest transmission", options.max_transmission, options.min_transmission, 1);
  check_range("tail", options.tail, 0, 0.49);
  check_range("spread", options.spread, 0, 1);
  for (const double kappa : options.kappa) check_range("kappa", kappa, 0.1, 10);
  for (const double residual : options.residual) check_range("residual", residual, 0.01, 1);
  check_range("distance", options.distance, 0, 100);
  check_odd("diameter", options.diameter, 15);
  check_range("the colour sigma", options.sigma_color, 0.1, 1000);
  check_range("the space sigma", options.sigma_space, 0.1, 1000);
  check_range("the lightness tail", options.lightness_tail, 0, 0.49);
  check_range("chroma", options.chroma, 0.5, 2);
}

struct Enhancer::State : enhance::Workspace {
  using Workspace::Workspace;
};

Enhancer::Enhancer(int threads, const std::string& isa)
    : state_(std::make_unique<State>(enhance_kernels(find_isa(isa)), thread_count(threads))) {}
Enhancer::Enhancer(Enhancer&& other) noexcept = default;
Enhancer& Enhancer::operator=(Enhancer&& other) noexcept = default;
Enhancer::~Enhancer() = default;

void Enhancer::apply(const ImageView& image, const MutableImageView& output,
                     const EnhanceOptions& options) {
  validate(options);
  check_filterable(image);
  if (output.width != image.width || output.height != image.height) {
    throw Error(text("the output is ", output.width, 'x', output.height, ", but the image is ",
                     image.width, 'x', image.height));
  }
  if (output.format == PixelFormat::kGray && image.format != PixelFormat::kGray)
    throw Error("the output is grey, but the image is in colour");

  state_->start(checked_view(image), checked_view(output, "output"));
  switch (options.filter) {
    case Filter::kGc:
      return enhance::correct_gamma(*state_, options);
    case Filter::kRows:
      return enhance::remove_scattering(*state_, options);
    case Filter::kRghs:
      return enhance::stretch_histograms(*state_, options);
    default:
      return enhance::equalize(*state_, options);
  }
}

Image Enhancer::apply(const ImageView& image, const EnhanceOptions& options) {
  check_filterable(image);
  Image result(image.width, image.height, image.format == PixelFormat::kGray);
  apply(image, {result.pixel(0, 0), image.width, image.height, result.format()}, options);
  return result;
}

void Enhancer::apply_in_place(Image& image, const EnhanceOptions& options) {
  apply(image, {image.pixel(0, 0), image.width(), image.height(), image.format()}, options);
}

}  // namespace yolo
