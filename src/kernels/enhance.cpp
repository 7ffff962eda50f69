// Compiled once for each instruction set, and once as plain C++ for the reference.
#include "kernels/enhance_colour.hpp"
#include "kernels/enhance_guided.hpp"
#include "kernels/enhance_levels.hpp"

namespace yolo::YOLO_ISA {
namespace enhance {

constexpr RowKernels make_kernels() {
  RowKernels kernels{};
  kernels.split = split;
  kernels.merge = merge;
  kernels.summarize = summarize;
  kernels.look_up = look_up;
  kernels.interpolate = interpolate;
  kernels.darken = darken;
  kernels.least = least;
  kernels.confine = confine;
  kernels.greatest = greatest;
  kernels.slide_moments = slide_moments;
  kernels.slide = slide;
  kernels.fit = fit;
  kernels.recover = recover;
  kernels.widen = widen;
  kernels.weigh = weigh;
  kernels.blend = blend;
  kernels.add_shares = add_shares;
  kernels.stretch_lab = stretch_lab;
  return kernels;
}

}  // namespace enhance

extern constexpr yolo::enhance::RowKernels kEnhance = enhance::make_kernels();

}  // namespace yolo::YOLO_ISA
