#include "image/inputs.hpp"

#include <algorithm>
#include <functional>
#include <iostream>
#include <string_view>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "image/container.hpp"
#include "image/image_limits.hpp"
#include "image/pnm.hpp"

namespace yolo {
namespace {

namespace fs = std::filesystem;

using InputSink = std::function<void(const Input&)>;

// Formats that cannot be decoded count too: they get an error, and are not passed over.
bool looks_like_image(const fs::path& path) {
  constexpr std::string_view kImages =
      ".jpg.jpeg.jpe.jfif.jif.pjpeg.mpo.png.apng.bmp.dib.gif.pgm.ppm.pnm.pbm.tif.tiff.webp"
      ".heic.heif.hif.avif.jxl.jp2.j2k.jpf.jpx.jxr.tga.pcx.pam.pfm.qoi.psd.xcf.exr.hdr.dds.dcm"
      ".ico.cur.icns.sgi.rgb.rgba.bw.ras.sun.xbm.xpm.xwd.wbmp.pict.pct.iff.lbm.dpx.cin.fits.fts"
      ".j2c.jpc.jpm.jls.wdp.hdp.bpg.flif.heics.avifs.mng.jng.ktx.ktx2.btf.psb.ora.kra.mjpg.mjpeg"
      ".rwl.mrw.erf.kdc.dcr.mos.mef.fff.insp"
      ".dng.cr2.cr3.crw.nef.nrw.arw.sr2.srf.orf.rw2.raf.pef.srw.x3f.3fr.iiq.gpr.raw.";
  // Labels, which are many, and the copies that programs leave of a picture.
  constexpr std::string_view kOthers = ".txt.xml.json.bak.orig.tmp.part.thm.";
  const std::string name = path.filename().string();
  if (name.rfind("._", 0) == 0) return false;  // macOS's metadata.
  const std::string extension = lowercase(path.extension().string());
  const auto among = [&](std::string_view list) {
    return !extension.empty() && list.find(extension + '.') != std::string_view::npos;
  };
  if (among(kImages)) return true;
  if (among(kOthers) || name.front() == '.' || name.back() == '~') return false;
  return container_of(read_start(path, kSniffedBytes)) != Container::kUnknown;
}

class FolderWalk {
 public:
  FolderWalk(const std::vector<fs::path>& results, const InputSink& sink)
      : results_(results), sink_(sink) {}

  void walk(const fs::path& folder, const fs::path& name = {}, bool has_results = false) {
    std::vector<std::pair<std::string, fs::file_type>> entries;
    fs::path real;
    try {
      real = fs::canonical(folder);
      if (std::find(above_.begin(), above_.end(), real) != above_.end()) return;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder))
        entries.emplace_back(entry.path().filename().string(), type_of(entry));
    } catch (const fs::filesystem_error& error) {
      sink_({folder.string(), {}, "cannot be listed: " + error.code().message()});
    }
    std::sort(entries.begin(), entries.end());
    above_.push_back(real);
    for (const auto& [file, type] : entries) {
      const fs::path path = folder / file;
      if (type == fs::file_type::directory) {
        walk(path, name / file, has_results || holds_results(path));
      } else if (looks_like_image(path) && !(has_results && Image::wrote(path))) {
        // Opening a named pipe would wait for ever.
        const char* fault = type == fs::file_type::fifo ? "is not a regular file" : "";
        sink_({path.string(), (name / file).string(), fault});
      }
    }
    above_.pop_back();
  }

 private:
  // From the listing itself, where that tells.
  static fs::file_type type_of(const fs::directory_entry& entry) {
    std::error_code ignored;
    return entry.is_regular_file(ignored) ? fs::file_type::regular : entry.status(ignored).type();
  }

  bool holds_results(const fs::path& folder) const {
    return std::any_of(results_.begin(), results_.end(), [&](const fs::path& results) {
      std::error_code ignored;
      return fs::equivalent(folder, results, ignored);
    });
  }

  const std::vector<fs::path>& results_;
  const InputSink& sink_;
  std::vector<fs::path> above_;  // Being walked, so a link must not lead back into them.
};

// Paths count from the working directory, as in Darknet, or failing that from the list's folder.
void read_list(const fs::path& list, const InputSink& sink) {
  const auto find = [&](const fs::path& path) -> std::optional<fs::path> {
    std::error_code ignored;
    for (const fs::path& place : {path, list.parent_path() / path}) {
      if (fs::exists(place, ignored)) return place;
    }
    return std::nullopt;
  };
  try {
    for (std::string& line : read_lines(list)) {
      std::optional<fs::path> found = find(line);
      if (line.empty() || (!found && line.front() == '#')) continue;
      if (!found) {  // Only now, since a file's name may have any of these in it.
        line = without_comment(line);
        if (line.size() > 2 && line.front() == '"' && line.back() == '"')
          line = line.substr(1, line.size() - 2);
        found = find(line);
      }
      if (!found) {
        std::string portable = line;
        std::replace(portable.begin(), portable.end(), '\\', '/');
        found = find(portable);
      }
      if (line.empty()) continue;
      const fs::path path = found.value_or(line);
      // A file of that name, and not standard input.
      sink({path == "-" ? "./-" : path.string(), path.filename().string()});
    }
  } catch (const Error& error) {
    sink({list.string(), {}, error.cause()});
  }
}

}  // namespace

fs::path Input::top_folder() const { return path.substr(0, path.size() - name.size()); }

std::string Input::read() const {
  if (!fault.empty()) throw Error(fault);
  if (bytes) return *bytes;
  return is_stdin() ? read_stream(std::cin, path, kMaxImageFileBytes)
                    : read_file(path, kMaxImageFileBytes);
}

Image Input::decode(bool gray) const {
  return bytes && fault.empty() ? Image::decode(*bytes, gray) : Image::decode(read(), gray);
}

InputList::InputList(const std::vector<std::string>& arguments,
                     const std::vector<fs::path>& results) {
  const InputSink add = [&](const Input& input) {
    starts_.push_back(texts_.size());
    for (const std::string* part : {&input.path, &input.name, &input.fault})
      texts_.append(part->c_str(), part->size() + 1);
  };
  bool stdin_taken = false;
  for (const std::string& argument : arguments) {
    const fs::path path = argument;
    const std::size_t before = size();
    std::error_code ignored;
    if (argument == "-") {
      const bool again = std::exchange(stdin_taken, true);
      add({argument, "stdin", again ? "standard input is read only once" : ""});
    } else if (fs::is_directory(path, ignored)) {
      FolderWalk(results, add).walk(path);
    } else if (lowercase(path.extension().string()) == ".txt") {
      read_list(path, add);
    } else {
      add({argument, path.filename().string()});
    }
    if (size() == before) add({argument, {}, "holds no images"});
  }
}

Input InputList::operator[](std::size_t index) const {
  Input input;
  input.index = index;
  std::size_t at = starts_[index];
  for (std::string* part : {&input.path, &input.name, &input.fault})
    at += part->assign(texts_.data() + at).size() + 1;
  return input;
}

InputReader::InputReader(const InputList& list) : list_(list) {
  for (std::size_t index = 0; index < list.size(); ++index) {
    if (!list[index].is_stdin()) continue;
    ahead_.resize(2);
    ahead_.resize(std::cin.rdbuf()->sgetn(ahead_.data(), 2));
    has_frames_ = starts_frame(ahead_);
  }
}

std::optional<Input> InputReader::next() {
  if (index_ == list_.size()) return std::nullopt;
  Input input = list_[index_++];
  if (!input.is_stdin()) return input;
  std::string& bytes = input.bytes.emplace(std::exchange(ahead_, {}));
  try {
    if (!has_frames_) {
      // A video in another format may never end, and its start is enough to refuse it.
      constexpr std::streamsize kTwoFrames = 16 << 20;
      const std::size_t had = bytes.size();
      bytes.resize(had + kTwoFrames);
      bytes.resize(had + std::cin.read(&bytes[had], kTwoFrames).gcount());
      if (!inspect(bytes).more_frames)
        bytes += read_stream(std::cin, input.path, kMaxImageFileBytes);
      return input;
    }
    input.frame = ++frames_;
    read_frame(*std::cin.rdbuf(), bytes);
    if (bytes.empty()) return next();
    --index_;
  } catch (const Error& error) {
    input.fault = error.cause();
  }
  return input;
}

std::vector<Input> find_inputs(const std::vector<std::string>& arguments) {
  const InputList list(arguments);
  std::vector<Input> inputs;
  inputs.reserve(list.size());
  for (std::size_t index = 0; index < list.size(); ++index) inputs.push_back(list[index]);
  return inputs;
}

std::vector<Input> listed_inputs(const fs::path& list) {
  std::vector<Input> inputs;
  read_list(list, [&](const Input& input) { inputs.push_back(input); });
  return inputs;
}

}  // namespace yolo
