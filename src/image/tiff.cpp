#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <memory>
#include <string>

#include "image/codecs.hpp"
#include "image/container.hpp"
#include "image/image_limits.hpp"
#include "yolo/error.hpp"

#ifdef YOLO_HAS_TIFF
#include <tiffio.h>
#endif

namespace yolo {

#ifdef YOLO_HAS_TIFF
namespace {

// A TIFF in memory, which keeps libtiff's first complaint instead of having it printed.
class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes) : bytes_(bytes) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMaxImageFileBytes);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep, nullptr);
    tiff_.reset(TIFFClientOpenExt(
        "TIFF", "rm", this, read, read, seek, [](thandle_t) { return 0; },
        [](thandle_t file) -> toff_t { return static_cast<TiffFile*>(file)->bytes_.size(); },
        nullptr, nullptr, options.get()));
    if (!tiff_) throw failure();
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return tiff_.get(); }

  template <class Value>
  Value field(std::uint32_t tag) const {
    Value value{};
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  // libtiff passes over a field that it cannot read, though the colours may depend on it.
  bool cut_off() const { return cut_off_; }

  Error failure() const {
    return Error(cut_off_ ? "is cut off" : text("is a damaged TIFF: ", complaint_.data()));
  }

 private:
  static tmsize_t read(thandle_t user, void* to, tmsize_t wanted) {
    auto& file = *static_cast<TiffFile*>(user);
    const std::size_t from = std::min<toff_t>(file.at_, file.bytes_.size());
    const auto count =
        static_cast<tmsize_t>(file.bytes_.copy(static_cast<char*>(to), wanted, from));
    file.at_ += count;
    file.cut_off_ |= count < wanted;
    return count;
  }
  static toff_t seek(thandle_t user, toff_t offset, int origin) {
    auto& file = *static_cast<TiffFile*>(user);
    if (origin != SEEK_SET) offset += origin == SEEK_CUR ? file.at_ : file.bytes_.size();
    return file.at_ = offset;
  }
  static int keep(TIFF* /*tiff*/, void* user, const char* /*module*/, const char* format,
                  va_list arguments) {
    if (auto* file = static_cast<TiffFile*>(user); file != nullptr && file->complaint_[0] == '\0')
      std::vsnprintf(file->complaint_.data(), file->complaint_.size(), format, arguments);
    return 1;
  }

  std::string_view bytes_;
  toff_t at_ = 0;
  bool cut_off_ = false;
  std::array<char, 256> complaint_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

// libtiff would darken colours by an alpha that it does not take for applied already.
void ignore_alpha(TIFF* tiff) {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) == 0 || count != 1) return;
  const std::uint16_t applied = EXTRASAMPLE_ASSOCALPHA;
  TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &applied);
}

}  // namespace

Image decode_tiff(std::string_view bytes, int& orientation) {
  const TiffFile file(bytes);
  // Most RAW files are TIFFs that start with a thumbnail.
  if ((file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0 ||
      file.field<const std::uint8_t*>(TIFFTAG_DNGVERSION) != nullptr) {
    throw Error(std::string(kRawRefusal));
  }
  const auto width = file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const auto height = file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  check_image_size(width, height);
  std::array<char, 1024> reason{};
  if (file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT)
    throw Error("is a TIFF of signed numbers, which have no agreed brightness");
  if (TIFFRGBAImageOK(file.get(), reason.data()) == 0)
    throw Error(text("is a kind of TIFF that is not supported: ", reason.data()));
  ignore_alpha(file.get());

  // Asking for the file's own orientation leaves the rows as they are stored.
  orientation = file.field<std::uint16_t>(TIFFTAG_ORIENTATION);
  Image image(static_cast<int>(width), static_cast<int>(height));
  auto* pixels = reinterpret_cast<std::uint32_t*>(image.pixel(0, 0));
  if (TIFFReadRGBAImageOriented(file.get(), width, height, pixels, orientation, 1) == 0 ||
      file.cut_off())
    throw file.failure();
  return image;
}

#else

Image decode_tiff(std::string_view /*bytes*/, int& /*orientation*/) {
  throw Error(
      "is a TIFF, which this build cannot read; install libtiff-dev (4.5 or later) and build "
      "again");
}

#endif

}  // namespace yolo
