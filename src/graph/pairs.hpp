// 8-bit weights that AVX2 can multiply exactly at its full rate. It adds the products of channels
// 2i and 2i + 1 in 16 bits, which holds any bytes times two weights whose sum is small. Two even
// weights can be halved, and their sum doubled afterwards.
#pragma once

namespace yolo {

constexpr int kLargestPairSum = 128;  ///< 255 times this fits.

/// What to divide the two by: 1 or 2, or 0 if neither would do.
constexpr int pair_factor(int first, int second) {
  if (first + second <= kLargestPairSum && first + second >= -kLargestPairSum) return 1;
  return ((first | second) & 1) == 0 ? 2 : 0;
}

}  // namespace yolo
