#include "formats/npy.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "yolo/error.hpp"

namespace yolo {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::string_view kKinds = "iuf";  // In the order of NumberType::Kind.
constexpr std::size_t kAlignment = 64;
constexpr std::size_t kMaxAxes = 64;

// The header from the start of this key's value.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw Error(text("is damaged: its header has no ", key));
  return trim(header.substr(colon + 1));
}

ArrayShape parse_shape(std::string_view tuple) {
  const std::size_t close = tuple.find(')');
  if (close == std::string_view::npos || tuple.front() != '(')
    throw Error("is damaged: its shape cannot be read");
  ArrayShape shape;
  for (std::string_view part : split(tuple.substr(1, close - 1), ',')) {
    part = trim(part);
    if (part.empty()) continue;
    const char* end = part.data() + part.size() - (part.back() == 'L' ? 1 : 0);  // Python 2's.
    const auto [stop, fault] = std::from_chars(part.data(), end, shape.emplace_back());
    if (fault != std::errc() || stop != end || shape.size() > kMaxAxes)
      throw Error("is damaged: its shape cannot be read");
  }
  return shape;
}

// From a string such as '<i2', quotes included.
NumberType parse_descr(std::string_view descr) {
  const std::string_view code = descr.size() > 4 && descr[4] == descr[0] ? descr.substr(2, 2) : "";
  if (code == "b1") return {NumberType::Kind::kUnsigned, 8};
  if (code.empty() || code == "f1" || kKinds.find(code[0]) == std::string_view::npos ||
      std::string_view("1248").find(code[1]) == std::string_view::npos) {
    throw Error(text("holds neither integers nor floats: its dtype is ",
                     descr.substr(0, std::min<std::size_t>(descr.find(','), 40))));
  }
  return {static_cast<NumberType::Kind>(kKinds.find(code[0])), 8 * (code[1] - '0')};
}

Array widen_halves(Array halves) {
  halves.type.kind = NumberType::Kind::kUnsigned;
  std::vector<float> values;
  for (const int half : halves.as<int>()) {
    const int exponent = half >> 10 & 31;
    const int fraction = half & 1023;
    const float size =
        exponent == 31
            ? (fraction == 0 ? INFINITY : NAN)
            : std::ldexp(exponent == 0 ? 2.F * fraction : 1024.F + fraction, exponent - 25);
    values.push_back(half >> 15 != 0 ? -size : size);
  }
  return Array::of(NumberType::float32(), halves.shape, values);
}

Array from_fortran_order(const Array& array) {
  std::vector<Stride> axes;
  const ArrayShape strides = strides_of(array.shape);
  for (std::size_t axis = 0, step = 1; axis < strides.size(); step *= array.shape[axis++])
    axes.push_back({array.shape[axis], step, strides[axis]});
  Array result = Array::zeros(array.type, array.shape);
  copy_box(axes, array, 0, result, 0);
  return result;
}

Array parse(std::string_view bytes) {
  if (!is_npy(bytes)) throw Error("is not a NumPy .npy file");
  const auto take = [&](std::size_t count) {
    if (count > bytes.size()) throw Error("is cut off in its header");
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
  };
  const int version = static_cast<unsigned char>(take(kMagic.size() + 2)[kMagic.size()]);
  if (version < 1 || version > 3)
    throw Error(text("has .npy version ", version, "; versions 1 to 3 can be read"));
  std::uint32_t length = 0;
  const std::string_view field = take(version == 1 ? 2 : 4);
  std::memcpy(&length, field.data(), field.size());
  const std::string_view header = take(length);

  const std::string_view descr = value_of(header, "descr");
  Array array{parse_descr(descr), parse_shape(value_of(header, "shape"))};
  const std::size_t size = array.type.bytes();
  const double wanted = std::accumulate(array.shape.begin(), array.shape.end(),
                                        static_cast<double>(size), std::multiplies<double>());
  if (wanted != static_cast<double>(bytes.size())) {
    throw Error(text(wanted > static_cast<double>(bytes.size()) ? "is cut off" : "is too long",
                     ": it has ", bytes.size(), " bytes for an array of ",
                     tuple_text(array.shape)));
  }
  array.bytes = bytes;
  if (descr[1] == '>') {
    for (auto at = array.bytes.begin(); at != array.bytes.end(); at += size)
      std::reverse(at, at + size);
  }
  if (array.type.is_float() && size == 2) array = widen_halves(std::move(array));
  const bool fortran = value_of(header, "fortran_order").substr(0, 4) == "True";
  if (fortran && array.count() > 1) return from_fortran_order(array);
  return array;
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.substr(0, kMagic.size()) == kMagic; }

std::string npy_header(const Array& array) {
  std::string dictionary = text(
      "{'descr': '", array.type.bytes() == 1 ? '|' : '<', kKinds[static_cast<int>(array.type.kind)],
      array.type.bytes(), "', 'fortran_order': False, 'shape': ", tuple_text(array.shape), ", }");
  const std::size_t before = kMagic.size() + 4;
  const std::size_t length = round_up(before + dictionary.size() + 1, kAlignment) - before;
  dictionary.resize(length - 1, ' ');
  return text(kMagic, '\1', '\0', static_cast<char>(length), static_cast<char>(length >> 8),
              dictionary, '\n');
}

Array parse_npy(std::string_view bytes, const std::string& file) {
  try {
    return parse(bytes);
  } catch (const Error& error) {
    throw Error({file}, error.cause());
  }
}

}  // namespace yolo
