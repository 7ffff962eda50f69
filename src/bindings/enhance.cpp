#include <algorithm>

#include "bindings/boundary.hpp"

struct yolo_enhancer {
  yolo::Enhancer enhancer;
};

namespace yolo::bindings {
namespace {

// The numbers that have the same name in C and in C++.
template <class From, class To>
void copy_parameters(const From& from, To& to) {
  to.normalize = from.normalize;
  to.grid = from.grid;
  to.window = from.window;
  to.radius = from.radius;
  to.diameter = from.diameter;
  to.clip = from.clip;
  to.balance = from.balance;
  to.green_divisor = from.green_divisor;
  to.epsilon = from.epsilon;
  to.min_transmission = from.min_transmission;
  to.max_transmission = from.max_transmission;
  to.tail = from.tail;
  to.spread = from.spread;
  std::copy_n(std::begin(from.kappa), 3, std::begin(to.kappa));
  std::copy_n(std::begin(from.residual), 3, std::begin(to.residual));
  to.distance = from.distance;
  to.sigma_color = from.sigma_color;
  to.sigma_space = from.sigma_space;
  to.lightness_tail = from.lightness_tail;
  to.chroma = from.chroma;
}

yolo_enhance_options enhance_defaults() {
  const EnhanceOptions usual;
  yolo_enhance_options options{};
  options.filter = filter_name(usual.filter);
  copy_parameters(usual, options);
  return options;
}

EnhanceOptions from_c(const yolo_enhance_options* given) {
  const yolo_enhance_options from = completed(given, enhance_defaults());
  EnhanceOptions options;
  options.filter = find_filter(text_or_empty(from.filter));
  if (from.gamma != 0) options.gamma = from.gamma;
  copy_parameters(from, options);
  return options;
}

}  // namespace
}  // namespace yolo::bindings

using namespace yolo::bindings;

void yolo_enhance_defaults(yolo_enhance_options* options, size_t size) {
  yolo_enhance_options usual = enhance_defaults();
  usual.size = size;
  std::memcpy(options, &usual, std::min(size, sizeof usual));
}

yolo_error* yolo_enhancer_create(int32_t threads, const char* isa, yolo_enhancer** enhancer) {
  return guarded([&] {
    require(enhancer);
    *enhancer = new yolo_enhancer{yolo::Enhancer(threads, text_or_empty(isa))};
  });
}

void yolo_enhancer_free(yolo_enhancer* enhancer) { delete enhancer; }

yolo_error* yolo_enhance(yolo_enhancer* enhancer, const yolo_view* image,
                         const yolo_enhance_options* options, uint8_t* output,
                         ptrdiff_t output_stride) {
  return guarded([&] {
    require(enhancer, image, output);
    const yolo::ImageView view = from_c(*image);
    enhancer->enhancer.apply(view, {output, view.width, view.height, view.format, output_stride},
                             from_c(options));
  });
}
