// Activations on vectors of floats.
#pragma once

#include "kernels/common.hpp"

namespace yolo::YOLO_ISA {

/// e^x to about 2e-7 of its value, with x held where the square of the result stays a normal float.
YOLO_INLINE Floats exp(Floats x) {
  x = min(max(x, splat(-40)), splat(40));
  // Adding this rounds to a whole number, and leaves it, plus the exponent's bias, in the low bits.
  const Floats rounder = splat(0x1.8p23F + 127);
  const Floats rounded = multiply_add(x, splat(1.442695041F), rounder);
  const Floats twos = rounded - rounder;
  // ln 2 comes in two parts, so that the first product is exact.
  Floats rest = multiply_add(twos, splat(-0.693359375F), x);
  rest = multiply_add(twos, splat(2.12194440e-4F), rest);
  Floats series = multiply_add(rest, splat(1.F / 720), splat(1.F / 120));
  series = multiply_add(rest, series, splat(1.F / 24));
  series = multiply_add(rest, series, splat(1.F / 6));
  series = multiply_add(rest, series, splat(0.5F));
  series = multiply_add(rest, series, splat(1));
  return multiply_add(rest, series, splat(1)) * bits_as<Floats>(bits_as<Ints>(rounded) << 23);
}

class Ramp {
 public:
  YOLO_INLINE explicit Ramp(const Curve& curve)
      : slope_(splat(curve.slope)), ceiling_(splat(curve.ceiling)) {}
  YOLO_INLINE Ramp(const Epilogue& epilogue, int /*channel*/) : Ramp(epilogue.curve) {}

  YOLO_INLINE Floats operator()(Floats x) const { return min(max(x, x * slope_), ceiling_); }

 private:
  Floats slope_;
  Floats ceiling_;
};

class Prelu {
 public:
  YOLO_INLINE Prelu(const Epilogue& epilogue, int channel)
      : slope_(
            load(as<float>(epilogue.constants + epilogue.slopes) + channel, first_lanes(kLanes))) {}

  YOLO_INLINE Floats operator()(Floats x) const {
    return multiply_add(min(x, Floats{}), slope_, max(x, Floats{}));
  }

  /// A sum that gives the larger of the outputs of these two. Under a negative slope the lowest may
  /// win, and then its mirror image stands for it.
  YOLO_INLINE Floats stronger(Floats highest, Floats lowest, Floats bias) const {
    const Floats mirror{slope_.raw < 0 ? slope_.raw : splat(1).raw};
    return max(highest, multiply_add(lowest, mirror, (mirror - splat(1)) * bias));
  }

 private:
  Floats slope_;
};

/// Logistic, swish and mish: one exponential and one division each.
class Smooth {
 public:
  YOLO_INLINE Smooth(const Epilogue& epilogue, int /*channel*/) : kind_(epilogue.curve.kind) {}

  YOLO_INLINE Floats operator()(Floats x) const {
    const Floats power = exp(x);
    if (kind_ == Curve::Kind::kMish) {  // tanh(ln(1 + e)) = n / (n + 2), where n = e (e + 2)
      const Floats n = power * (power + splat(2));
      return x * (n / (n + splat(2)));
    }
    const Floats logistic = power / (power + splat(1));
    return kind_ == Curve::Kind::kSwish ? x * logistic : logistic;
  }

 private:
  Curve::Kind kind_;
};

}  // namespace yolo::YOLO_ISA
