// Long jobs: formats of results, label files, crops, frames, shards, resuming and full disks.
#include <array>
#include <nlohmann/json.hpp>

#include "base/system.hpp"
#include "base/text.hpp"
#include "support/checks.hpp"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

// A model of one cell and three classes. In any picture that is not black it finds the box from
// (1/4, 1/4) to (3/4, 3/4), of class 0 and less surely of class 1.
struct Job {
  TemporaryFolder folder;
  std::string cfg =
      folder.write("m.cfg",
                   "[net]\nwidth=2\nheight=2\nchannels=3\n[maxpool]\nsize=2\nstride=2\n"
                   "[conv]\nfilters=8\nsize=1\nactivation=linear\n"
                   "[yolo]\nclasses=3\nnum=1\nmask=0\nanchors=1,1\n");

  explicit Job(const std::string& names = "cat\ndog\nowl\n") {
    std::vector<float> numbers(4 + 8 + 24);
    const std::array<float, 8> biases = {0, 0, 0, 0, -30, 30, 0, -30};
    std::copy(biases.begin(), biases.end(), numbers.begin() + 4);
    numbers[4 + 8 + 4 * 3] = 200;
    folder.write("m.weights", {reinterpret_cast<const char*>(numbers.data()), 4 * numbers.size()});
    folder.write("m.names", names);
  }

  static std::string frame(char level) { return "P5 8 4 255\n" + std::string(32, level); }
  void add(const std::string& name, char level = 'x') const { folder.write(name, frame(level)); }

  // In the folder, after `prelude` in the shell.
  Outcome detect(const Words& arguments, std::string_view input = {},
                 const std::string& prelude = "") const {
    Words command = {"sh",          "-c",       "cd \"$0\"\n" + prelude + "\nexec \"$@\"",
                     folder.path(), cli_path(), "detect",
                     "-m",          cfg};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run(command, input);
  }

  std::string read(const std::string& name) const { return contents(folder / name); }

  Words files_below(const std::string& name) const {
    Words files;
    for (const fs::path& file : fs::recursive_directory_iterator(folder / name)) {
      if (!fs::is_directory(file)) files.push_back(file.lexically_relative(folder / name));
    }
    std::sort(files.begin(), files.end());
    return files;
  }
};

void check_fails(const Outcome& outcome, const std::string& message, int status = 1) {
  CHECK(outcome.status == status);
  CHECK_CONTAINS(outcome.err, message);
}

const std::string kMiddleLabel = "0 0.500000 0.500000 0.500000 0.500000\n";

TEST_CASE("each format of results") {
  const Job job;
  job.add("in/000139.pgm");
  job.add("in/COCO_val2014_7.pgm", 0);
  job.folder.write("in/x_9.jpg", "");
  const auto results = [&](const char* format) {
    const Outcome outcome = job.detect({"in", "--format", format});
    check_fails(outcome, "in/x_9.jpg: is empty");
    return outcome.out;
  };
  CHECK(results("csv") ==
        "image,frame,width,height,class_id,label,score,x_min,y_min,x_max,y_max,error\n"
        "\"in/000139.pgm\",,8,4,0,\"cat\",1.0,2.0,1.0,6.0,3.0,\n"
        "\"in/000139.pgm\",,8,4,1,\"dog\",0.5,2.0,1.0,6.0,3.0,\n"
        "\"in/COCO_val2014_7.pgm\",,8,4,,,,,,,,\n"
        "\"in/x_9.jpg\",,,,,,,,,,,\"is empty\"\n");
  CHECK(Json::parse(results("coco")) == Json::parse(R"([
      {"image_id": 139, "category_id": 1, "bbox": [2, 1, 4, 2], "score": 1},
      {"image_id": 139, "category_id": 2, "bbox": [2, 1, 4, 2], "score": 0.5}])"));
  const std::string box =
      R"("relative_coordinates": {"center_x": 0.5, "center_y": 0.5, "width": 0.5, "height": 0.5})";
  CHECK(Json::parse(results("darknet")) == Json::parse(R"([
      {"frame_id": 1, "filename": "in/000139.pgm", "objects": [
        {"class_id": 0, "name": "cat", "confidence": 1, )" +
                                                       box + R"(},
        {"class_id": 1, "name": "dog", "confidence": 0.5, )" +
                                                       box + R"(}]},
      {"frame_id": 2, "filename": "in/COCO_val2014_7.pgm", "objects": []},
      {"frame_id": 3, "filename": "in/x_9.jpg", "error": "is empty"}])"));

  job.detect({"in", "-o", "a.CSV"});
  CHECK(job.read("a.CSV") == results("csv"));
  CHECK(job.detect({"in/COCO_val2014_7.pgm", "--format", "coco"}).out == "[\n]\n");
  job.add("in/IMG_139.pgm");
  check_fails(job.detect({"in", "--format", "coco"}), "the same COCO image_id, 139; rename one");

  job.add("reef.pgm");
  const Outcome mixed = job.detect({"in/000139.pgm", "reef.pgm", "--format", "coco"});
  CHECK(Json::parse(mixed.out).front()["image_id"] == "000139");
  CHECK(Json::parse(mixed.out).back()["image_id"] == "reef");
  CHECK_CONTAINS(mixed.err, "reef.pgm has no number");
}

TEST_CASE("options that cannot work together are wrong usage") {
  const Job job;
  check_fails(job.detect({"a.pgm", "-o", "-", "--resume"}), "needs a file", 2);
  check_fails(job.detect({"-", "--save-labels"}), "use --labels DIR", 2);
  check_fails(job.detect({"-", "--format", "coco"}), "need file names", 2);
  check_fails(job.detect({"a.pgm", "--overwrite-labels"}), "needs --labels or", 2);
  check_fails(job.detect({"a.pgm", "--draw", "-"}), "needs a folder", 2);
  check_fails(run_cli({"saliency", "a.pgm", "-o", "-"}), "needs a folder", 2);
}

TEST_CASE("a picture is replaced only by its own kind, from its own source, and if not edited") {
  const Job job;
  job.add("one/f.pgm");
  job.add("two/f.pgm", 'y');
  CHECK(job.detect({"one", "--draw", "out"}).status == 0);
  const std::string first = job.read("out/f.jpg");
  CHECK(!contains(first, "f.pgm"));
  check_fails(job.detect({"two", "--draw", "out"}), "made from another picture");
  check_fails(run_cli({"saliency", job.folder / "one", "--overlay", job.folder / "out"}),
              "another kind of result");
  CHECK((job.read("out/f.jpg") == first));

  fs::rename(job.folder / "one", job.folder / "moved");
  CHECK(job.detect({"moved", "--draw", "out", "--classes", "owl"}).status == 0);
  std::string edited = job.read("out/f.jpg");
  CHECK((edited != first));
  edited[edited.size() - 3] ^= 1;
  job.folder.write("out/f.jpg", edited);
  check_fails(job.detect({"moved", "--draw", "out"}), "has been edited");
  CHECK((job.read("out/f.jpg") == edited));
}

TEST_CASE("a folder's pictures of rare formats get an error") {
  const Job job;
  for (const char* name : {"in/a.ICO", "in/b.icns", "in/c.sgi", "in/d.md"})
    job.folder.write(name, "?");
  CHECK(split_lines(job.detect({"in"}).out).size() == 3);
}

TEST_CASE("--classes takes labels and numbers, and refuses others") {
  const Job job;
  job.add("a.pgm");
  const auto ids = [&](const char* classes) {
    std::string found;
    const Json line = Json::parse(job.detect({"--classes", classes, "a.pgm"}).out);
    for (const Json& detection : line.at("detections")) found += detection["class_id"].dump();
    return found;
  };
  CHECK(ids("dog") == "1");
  CHECK(ids("owl, CAT") == "0");
  CHECK(ids("1,0") == "01");
  check_fails(job.detect({"--classes", "cat,3", "a.pgm"}), "\"3\" is no label", 2);
}

TEST_CASE("the names of files and classes stay text, and lead nowhere") {
  const Job job("=SUM(1,\"2\")\n../../\xE9\ndont_show\n");
  const std::string name = "@a \"b\",\\\n\xFF.pgm";
  job.add(name);
  const std::string shown = "@a \"b\",\\\n\xEF\xBF\xBD.pgm";
  CHECK(Json::parse(job.detect({name}).out)["image"] == shown);
  CHECK(Json::parse(job.detect({name, "--format", "darknet"}).out)[0]["filename"] == shown);
  CHECK_CONTAINS(job.detect({name, "--format", "csv", "--crops", "x/y/crops"}).out,
                 "\n\"'@a \"\"b\"\",\\\n\xEF\xBF\xBD.pgm\",,8,4,0,\"'=SUM(1,\"\"2\"\")\",1.0,");
  const std::string stem = fs::path(name).stem();
  CHECK(job.files_below("x") == Words{"y/crops/%2E.%2F..%2F\xEF\xBF\xBD/" + stem + "_2.jpg",
                                      "y/crops/=SUM(1,%222%22)/" + stem + "_1.jpg"});
}

TEST_CASE("crops hold their boxes, replace no one's file, and are not taken for inputs") {
  const Job job;
  job.folder.write("in/x/a.pgm", "P5 4 4 255\n" + std::string("....-zz--zz-...."));
  const Outcome first = job.detect({"in", "--crops", "in/crops"});
  CHECK(job.detect({"in", "--crops", "in/crops"}).out == first.out);
  CHECK(job.files_below("in/crops") == Words{"cat/x/a_1.jpg", "dog/x/a_2.jpg"});
  Image crop = Image::read(job.folder / "in/crops/cat/x/a_1.jpg", true);
  REQUIRE((crop.width() == 2 && crop.height() == 2));
  for (int at = 0; at < 4; ++at) CHECK(std::abs(crop.pixel(0, 0)[at] - 'z') <= 1);

  job.folder.write("mine/cat/x/a_1.jpg", "mine");
  check_fails(job.detect({"in/x/..", "--crops", "mine"}), "a_1.jpg: exists, and is not a crop");
  CHECK(job.read("mine/cat/x/a_1.jpg") == "mine");
}

TEST_CASE("label files are written, and none is replaced unasked") {
  const Job job;
  job.add("images/x/a.pgm");
  job.add("images/b.pgm", 0);
  for (int run = 0; run < 2; ++run) CHECK(job.detect({"images", "--labels", "new"}).status == 0);
  CHECK(job.read("new/x/a.txt") == kMiddleLabel);  // The box's best class alone.
  CHECK(job.read("new/b.txt").empty());

  const std::string mine = "2 0.1 0.1 0.1 0.1\n";
  job.folder.write("images/x/a.txt", mine);
  job.folder.write("labels/b.txt", mine);
  const Outcome kept = job.detect({"images", "--save-labels"});
  check_fails(kept, "x/a.txt: exists, and is kept");
  check_fails(kept, "labels/b.txt: exists, and is kept");
  CHECK(job.read("images/x/a.txt") == mine);
  CHECK(!fs::exists(job.folder / "images/b.txt"));

  job.folder.write("images/b.txt", "my notes");
  check_fails(job.detect({"images", "--save-labels", "--overwrite-labels"}), "is not a label file");
  CHECK(job.read("images/x/a.txt") == kMiddleLabel);
  CHECK(job.read("images/b.txt") == "my notes");

  job.add("other/a.pgm", 0);
  check_fails(job.detect({"images/x", "other", "--labels", "both", "--overwrite-labels"}),
              "is the label file of images/x/a.pgm too");
  CHECK(job.read("both/a.txt") == kMiddleLabel);
}

TEST_CASE("frames on standard input each get a line, and one that is cut off an error") {
  const Job job;
  const std::string deep = "P6 1 1 65535\n\xFF\xFF\xFF\xFF\xFF\xFF";
  const std::string stream = Job::frame('x') + Job::frame(0) + "\n" + deep;
  const Outcome whole = job.detect({"-", "--threads", "3", "--draw", "out"}, stream);
  CHECK(whole.status == 0);
  std::string summary;
  for (const std::string& row : split_lines(whole.out)) {
    const Json line = Json::parse(row);
    summary += text(line["image"], line["frame"], ':', line["detections"].size(), ' ');
  }
  CHECK(summary == R"("-"1:2 "-"2:0 "-"3:2 )");
  CHECK(job.files_below("out") ==
        Words{"stdin-000001.jpg", "stdin-000002.jpg", "stdin-000003.jpg"});
  CHECK(job.detect({"-", "--shard", "2/2"}, stream).out == split_lines(whole.out)[1] + '\n');

  for (const char* rest : {"P", "P6 1", "P6 1 1 255\nab"}) {
    const Outcome cut = job.detect({"-"}, stream + rest);
    check_fails(cut, "-: frame 4: is cut off");
    CHECK(cut.out == whole.out + R"({"image":"-","frame":4,"error":"is cut off"})" + '\n');
  }
  check_fails(job.detect({"-"}, stream + "GIF89a"), "frame 4: is not a binary PPM");
  const std::string jpeg = contents(kScene);
  check_fails(job.detect({"-"}, jpeg + jpeg), "-c:v ppm -");
  check_fails(job.detect({"-"}, "P6 99999 99999 255\n"), "past the limit");

  for (const char* file : {"a.jsonl", "a.csv"}) {
    job.detect({"-", "-o", file}, stream.substr(0, 60));
    CHECK(job.detect({"-", "-o", file, "--resume"}, stream).status == 0);
  }
  CHECK(job.read("a.jsonl") == whole.out);
  CHECK(job.read("a.csv") == job.detect({"-", "--format", "csv"}, stream).out);
}

TEST_CASE("shards do each input once, and name their pictures as one job would") {
  const Job job;
  for (const char* name : {"a.jpg", "a.pgm", "a.png", "b.pgm"}) job.add(text("in/", name));
  const Words lines = split_lines(job.detect({"in", "--draw", "whole"}).out);
  const auto shard = [&](const char* which) {
    return split_lines(job.detect({"in", "--shard", which, "--draw", "parts"}).out);
  };
  CHECK(shard("3/3") == Words{lines[2]});
  CHECK(job.files_below("parts") == Words{"a-3.jpg"});
  CHECK(shard("1/3") == Words{lines[0], lines[3]});
  CHECK(shard("2/3") == Words{lines[1]});
  CHECK(job.files_below("parts") == job.files_below("whole"));
  CHECK(job.detect({"in", "--shard", "5/5"}).status == 0);
  for (const char* wrong : {"0/3", "4/3", "1", "1/3x"})
    check_fails(job.detect({"in", "--shard", wrong}), "from 1 to N", 2);
  check_fails(job.detect({"in", "--shard", "1/2", "--draw", "in"}), "another folder");
}

TEST_CASE("--resume completes a file of any format, wherever it was cut") {
  const Job job;
  job.add("in/1.pgm");
  job.add("in/2.pgm", 0);
  job.folder.write("in/3.pgm", "");
  job.add("in/4 \"\n\xFF.pgm");
  for (const char* format : {"jsonl", "csv", "darknet", "coco"}) {
    const std::string whole = job.detect({"in", "--format", format}).out;
    std::vector<std::size_t> cuts = {0};
    for (std::size_t at = 0; at < whole.size(); ++at) {
      if (whole[at] == '\n') cuts.insert(cuts.end(), {at, at + 1, at + 4});
    }
    for (const std::size_t cut : cuts) {
      INFO(format, " cut at ", cut);
      job.folder.write("out", whole.substr(0, cut));
      CHECK(job.detect({"in", "--format", format, "-o", "out", "--resume"}).status == 1);
      CHECK(job.read("out") == whole);
    }
  }
}

TEST_CASE("--resume runs only what the file lacks") {
  const Job job;
  job.add("in/b.pgm");
  const Words resume = {"in", "in/b.pgm", "-o", "out", "--resume"};
  CHECK(job.detect(resume).status == 0);
  const std::string before = job.read("out");
  CHECK(split_lines(before).size() == 2);
  job.folder.write("in/b.pgm", "would fail");
  job.add("in/a.pgm");
  CHECK(job.detect(resume).status == 0);
  CHECK(job.read("out") == before + job.detect({"in/a.pgm"}).out);
}

TEST_CASE("-o leaves a file alone that it was not told to change, or that is not this job's") {
  const Job job;
  job.add("in/a.pgm");
  job.add("in/b.pgm");
  job.detect({"in", "-o", "out"});
  job.folder.write("notes", "no line end");
  const std::vector<std::pair<Words, std::string>> refusals = {
      {{"-o", "out", "in"}, "out: exists; --resume"},
      {{"-o", "out", "./in", "--resume"}, "\"in/a.pgm\" is not among the inputs"},
      {{"-o", "out", "in", "--resume", "--shard", "1/2"}, "\"in/b.pgm\" is not among"},
      {{"-o", "out", "in", "--resume", "--format", "coco"}, "in this format"},
      {{"-o", "out", "in", "in", "--resume", "--format", "csv"}, "cannot tell two inputs"},
      {{"-o", "notes", "in", "--resume"}, "in this format"},
      {{"-o", "in/a.pgm", "in", "--overwrite"}, "is an input"},
  };
  for (const auto& [arguments, message] : refusals) {
    const std::string before = job.read(arguments[1]);
    check_fails(job.detect(arguments), message);
    CHECK(job.read(arguments[1]) == before);
  }
  {
    const FileLock running(job.folder / "out");
    check_fails(job.detect({"in", "-o", "out", "--overwrite"}), "by another process");
  }
  CHECK(job.detect({"in/b.pgm", "-o", "out", "--overwrite"}).status == 0);
  CHECK(job.read("out") == job.detect({"in/b.pgm"}).out);
  check_fails(job.detect({"in", "--resume"}), "--output", 2);
}

TEST_CASE("a full disk stops the job, and leaves only whole lines and whole pictures") {
  const Job job;
  for (int index = 0; index < 9; ++index) job.add(text("in/", index, ".pgm"));
  const std::string whole = job.detect({"in"}).out;
  const std::string small_disk = "ulimit -f 1";  // 512 bytes a file.
  check_fails(job.detect({"in", "-o", "out"}, {}, small_disk), "out: cannot be written");
  const std::string part = job.read("out");
  CHECK(part == whole.substr(0, whole.rfind('\n', 511) + 1));
  CHECK(job.detect({"in", "-o", "out", "--resume"}).status == 0);
  CHECK(job.read("out") == whole);

  const Outcome drawing = job.detect({"in", "--draw", "drawn"}, {}, small_disk);
  check_fails(drawing, ".jpg: cannot be written");
  CHECK(drawing.out.empty());  // Or --resume would take them for done.
  CHECK(job.files_below("drawn").empty());
  check_fails(job.detect({"in", "-o", "/dev/full"}), "No space left");
}

}  // namespace
}  // namespace yolo::test
