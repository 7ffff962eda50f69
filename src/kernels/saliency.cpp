// Saliency's features and their competition, in 16-bit lanes. Work on a whole map runs down strips
// one vector wide, which keeps the rows above in registers.
#include "kernels/saliency_pyramid.hpp"

namespace yolo::YOLO_ISA {
namespace {

using pyramid::all;
using pyramid::at;
using pyramid::kShorts;
using pyramid::row;
using saliency::Lines;
using saliency::Plane;

// -1 in the first `count` lanes.
YOLO_INLINE Shorts leading(int count) {
  static constexpr std::int16_t kPlaces[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                             11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                             22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
  return all(count) > at(kPlaces);
}

YOLO_INLINE int highest(Shorts x) {
  std::int16_t lanes[kShorts];
  store_whole(lanes, x);
  std::int16_t top = 0;
  for (const std::int16_t lane : lanes) top = lane > top ? lane : top;
  return top;
}

YOLO_INLINE std::int64_t total(Ints x) {
  std::int64_t sum = 0;
  for (int lane = 0; lane < kLanes; ++lane) sum += x.raw[lane];
  return sum;
}

int intensity(const Plane* colours, Plane to) {
  const std::int16_t* const from[3] = {colours[0].values, colours[1].values, colours[2].values};
  Shorts top = {};
  for (int x = 0; x < to.width; x += kShorts) {
    const Shorts inside = leading(to.width - x);
    for (std::ptrdiff_t index = x; index < to.height * to.pitch; index += to.pitch) {
      const Shorts sum = at(from[0] + index) + at(from[1] + index) + at(from[2] + index);
      store_whole(to.values + index, sum);
      top = max(top, sum & inside);
    }
  }
  return highest(top);
}

void opponents(const Plane* colours, int dark, Plane red_green, Plane blue_yellow) {
  for (int y = 0; y < red_green.height; ++y) {
    for (int x = 0; x < red_green.width; x += kShorts) {
      const Shorts r = at(row(colours[0], y) + x);
      const Shorts g = at(row(colours[1], y) + x);
      const Shorts b = at(row(colours[2], y) + x);
      const auto excess = [](Shorts over, Shorts under)
                              YOLO_LAMBDA { return max(over - under, Shorts{}); };
      const Shorts sum = max(r + g + b, all(1));
      const Shorts most = min(excess(r + g + b, all(dark)), all(1 << 13)) << 1;
      Shorts rests[2] = {excess(r, average(g, b)) - excess(g, average(r, b)),
                         excess(b, average(r, g)) - excess(min(r, g), b)};
      for (Shorts& rest : rests) rest = max(min(rest, most), Shorts{} - most);
      // Long division, of which each step tells that its digit is 0.
      Shorts zeros[2] = {};
      YOLO_UNROLL
      for (int bit = 0; bit < saliency::kOpponentBits; ++bit) {
        YOLO_UNROLL
        for (int map = 0; map < 2; ++map) {
          const Shorts negative = rests[map] >> 15;
          zeros[map] = zeros[map] + zeros[map] + negative;
          rests[map] = rests[map] + rests[map] - sum + ((sum + sum) & negative);
        }
      }
      const auto opponent = [&](Shorts digits) YOLO_LAMBDA {
        return (digits + all((1 << saliency::kOpponentBits) - 1)) << (14 - saliency::kOpponentBits);
      };
      store_whole(row(red_green, y) + x, opponent(zeros[0]));
      store_whole(row(blue_yellow, y) + x, opponent(zeros[1]));
    }
  }
}

// The envelope [1 2 4 6 6 6 4 2 1] halved, and times the cosine and the sine of a wave of 4 pixels.
struct Responses {
  Shorts smooth;
  Shorts even;
  Shorts odd;
};

template <class Tap>
YOLO_INLINE Responses gabor(const Tap& tap) {
  const Shorts ends = tap(-4) + tap(4) + tap(0) * all(6);
  const Shorts seconds = (tap(-2) + tap(2)) << 2;
  const Shorts thirds[2] = {tap(-3), tap(3)};
  const Shorts firsts[2] = {tap(-1), tap(1)};
  return {((ends + seconds) >> 1) + thirds[0] + thirds[1] + (firsts[0] + firsts[1]) * all(3),
          ends - seconds, (thirds[0] - thirds[1] + (firsts[1] - firsts[0]) * all(3)) << 1};
}

YOLO_INLINE Shorts length(Shorts a, Shorts b) {
  const Shorts longer = max(absolute(a), absolute(b));
  const Shorts shorter = min(absolute(a), absolute(b));
  const auto along = [&](int direction) YOLO_LAMBDA {
    return multiply_fraction(longer, all(saliency::kCosines[direction])) +
           multiply_fraction(shorter, all(saliency::kSines[direction]));
  };
  return max(along(0), along(1));
}

void orientations(Plane from, const Plane* to, const Lines& lines) {
  auto* const smooth = reinterpret_cast<std::int16_t*>(lines.rows[0]);
  auto* const even = reinterpret_cast<std::int16_t*>(lines.rows[1]);
  auto* const odd = reinterpret_cast<std::int16_t*>(lines.rows[2]);
  std::int16_t* const filtered[3] = {smooth, even, odd};
  for (int y = 0; y < from.height; ++y) {
    const std::int16_t* rows[9];
    for (int tap = 0, source = y - 4; tap < 9; ++tap, ++source)
      rows[tap] = row(from, source < 0 ? 0 : source < from.height ? source : from.height - 1);
    for (int x = 0; x < from.width; x += kShorts) {
      const Responses down = gabor([&](int tap) YOLO_LAMBDA {
        return (at(rows[tap + 4] + x) >> 3) - all(saliency::kGaborMiddle);
      });
      store_whole(smooth + x, (down.smooth + all(8)) >> 4);
      store_whole(even + x, (down.even + all(8)) >> 4);
      store_whole(odd + x, (down.odd + all(8)) >> 4);
    }
    for (std::int16_t* const line : filtered) {
      store_whole(line - kShorts, all(line[0]));
      store_whole(line + from.width, all(line[from.width - 1]));
    }
    std::int16_t* const angles[4] = {row(to[0], y), row(to[1], y), row(to[2], y), row(to[3], y)};
    for (int x = 0; x < from.width; x += kShorts) {
      const auto across = [x](const std::int16_t* line) YOLO_LAMBDA {
        return gabor([=](int tap) YOLO_LAMBDA { return at(line + x + tap); });
      };
      const Responses s = across(smooth);
      store_whole(angles[2] + x, length(s.even >> 1, s.odd >> 1));
      const Responses e = across(even);
      const Responses o = across(odd);
      store_whole(angles[0] + x, length(e.smooth >> 1, o.smooth >> 1));
      store_whole(angles[1] + x,
                  length((e.even >> 2) - (o.odd >> 2), (o.even >> 2) + (e.odd >> 2)));
      store_whole(angles[3] + x,
                  length((e.even >> 2) + (o.odd >> 2), (o.even >> 2) - (e.odd >> 2)));
    }
  }
}

template <bool KeepsSign>
saliency::Tops subtract(Plane centre, Plane surround, Plane to) {
  Shorts top = {};
  Shorts bottom = {};
  const auto take = [&](int x, int y, Shorts values) YOLO_LAMBDA {
    const std::ptrdiff_t index = y * to.pitch + x;
    Shorts difference = (at(centre.values + index) - values) & leading(to.width - x);
    if constexpr (KeepsSign) {
      bottom = min(bottom, difference);
    } else {
      difference = absolute(difference);
    }
    top = max(top, difference);
    store_whole(to.values + index, difference);
  };
  pyramid::for_enlarged(surround, to.width, to.height,
                        [&](int x, int y, Shorts left, Shorts right) YOLO_LAMBDA {
                          take(x, y, left);
                          take(x + kShorts, y, right);
                        });
  return {{highest(top), highest(Shorts{} - bottom)}};
}

saliency::Tops contrast(Plane centre, Plane surround, bool keeps_sign, Plane to) {
  return (keeps_sign ? subtract<true> : subtract<false>)(centre, surround, to);
}

// A lane meets at most one peak in each 2x2 pixels, so its sum fits in maps of up to 1024x1024.
template <bool Negative>
saliency::Peaks find_peaks(Plane map, int threshold) {
  const auto further = [](Shorts a, Shorts b)
                           YOLO_LAMBDA { return Negative ? min(a, b) : max(a, b); };
  const auto beyond = [](Shorts a, Shorts b) YOLO_LAMBDA { return Negative ? b > a : a > b; };
  const Shorts limit = all(Negative ? -threshold : threshold);
  Ints counts = {};
  Ints sums = {};
  for (int x = 0; x < map.width; x += kShorts) {
    const std::int16_t* values = map.values + x;
    Shorts value = at(values);
    Shorts right = at(values + 1);
    Shorts earlier = further(at(values - 1), limit);
    Shorts three = further(earlier, further(value, right));  // With the limit, as is `earlier`.
    Shorts found = {};
    for (int y = 0; y < map.height; ++y) {
      values += map.pitch;
      const Shorts next_left = further(at(values - 1), limit);
      const Shorts next_value = at(values);
      const Shorts next_right = at(values + 1);
      const Shorts next_three = further(next_left, further(next_value, next_right));
      const Shorts is_peak = beyond(value, earlier) & ~beyond(further(right, next_three), value);
      found = found - is_peak;
      sums = dot_pairs(sums, value, is_peak);
      earlier = further(three, next_left);
      value = next_value;
      right = next_right;
      three = next_three;
    }
    counts = dot_pairs(counts, found, all(1));
  }
  return {static_cast<int>(total(counts)), total(Negative ? sums : Ints{} - sums)};
}

saliency::Peaks peaks(Plane map, bool negative, int threshold) {
  return (negative ? find_peaks<true> : find_peaks<false>)(map, threshold);
}

template <int Count>
int add_terms(const saliency::Term* terms, bool adds, Plane sum) {
  const std::int16_t* values[Count];
  Shorts scales[Count];
  Shorts gains[Count][2];
  for (int term = 0; term < Count; ++term) {
    values[term] = terms[term].values;
    scales[term] = all(1 << terms[term].weight.shift);
    for (int sign = 0; sign < 2; ++sign) gains[term][sign] = all(terms[term].weight.gains[sign]);
  }
  Shorts top = {};
  for (int x = 0; x < sum.width; x += kShorts) {
    const Shorts kept = leading(adds ? sum.width - x : 0);
    for (std::ptrdiff_t index = x; index < sum.height * sum.pitch; index += sum.pitch) {
      Shorts result = at(sum.values + index) & kept;
      YOLO_UNROLL
      for (int term = 0; term < Count; ++term) {
        const Shorts value = at(values[term] + index);
        result = result + multiply_fraction(if_negative(value, gains[term][1], gains[term][0]),
                                            absolute(value) * scales[term]);
      }
      store_whole(sum.values + index, result);
      top = max(top, result);
    }
  }
  return highest(top);
}

int weigh(const saliency::Term* terms, int count, bool adds, Plane sum) {
  static_assert(saliency::kMaxTerms == 4);
  return (count == 2 ? add_terms<2> : count == 3 ? add_terms<3> : add_terms<4>)(terms, adds, sum);
}

}  // namespace

extern constexpr saliency::RowKernels kSaliency = {
    pyramid::halve_pixels, pyramid::halve,   pyramid::split, intensity, opponents,
    orientations,          pyramid::enlarge, contrast,       peaks,     weigh};

}  // namespace yolo::YOLO_ISA
