// Compiled like floats.cpp, and once more for each width that has dot-product instructions.
#include "kernels/integer_math.hpp"
#include "kernels/kernel_set.hpp"

namespace yolo::YOLO_ISA {

extern constexpr KernelSet kBytes =
    make_kernel_set<PairMath<std::uint8_t>, DenseByteMath, FactoredByteMath>();
extern constexpr KernelSet kShorts = make_kernel_set<PairMath<std::int16_t>>();

}  // namespace yolo::YOLO_ISA
