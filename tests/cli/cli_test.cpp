// yolo-cli as its users run it, with the demo model.
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.hpp"
#include "formats/labels.hpp"
#include "support/checks.hpp"
#include "yolo/yolo.hpp"

namespace yolo::test {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

std::string demo() { return project_path("weights/underwater-demo.cfg"); }
std::string scene(int number) {
  return project_path(text("weights/scenes/scene-", number, ".jpg"));
}

Outcome detect(Words arguments, std::string_view input = {}) {
  arguments.insert(arguments.begin(), {"detect", "-m", demo()});
  return run_cli(arguments, input);
}

std::vector<Json> lines_of(const Outcome& outcome) {
  std::vector<Json> lines;
  for (const std::string& line : split_lines(outcome.out)) lines.push_back(Json::parse(line));
  return lines;
}

Json detections_of(const Outcome& outcome) { return lines_of(outcome).at(0).at("detections"); }

Words images_of(const Outcome& outcome, const fs::path& folder) {
  Words names;
  for (const Json& line : lines_of(outcome)) {
    names.push_back(fs::path(line.at("image").get<std::string>()).lexically_relative(folder));
  }
  return names;
}

// A black picture, which its width tells from the others.
std::string picture(int width) { return text("P5 ", width, " 1 255\n", std::string(width, '\0')); }

std::map<std::string, int> widths_below(const fs::path& folder) {
  std::map<std::string, int> widths;
  for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
    if (!fs::is_directory(file))
      widths[file.lexically_relative(folder)] = Image::read(file).width();
  }
  return widths;
}

// Whether one detection has this class, and edges within a fifth of this box's size.
bool finds(const Json& detections, int class_id, const Box& box) {
  const float slack = std::max(box.x_max - box.x_min, box.y_max - box.y_min) / 5;
  return 1 == std::count_if(detections.begin(), detections.end(), [&](const Json& found) {
           const Json& edges = found["box"];
           return found["class_id"] == class_id &&
                  edge_distance({edges[0], edges[1], edges[2], edges[3]}, box) < slack;
         });
}

TEST_CASE("the demo model finds the objects of its scenes, and nothing else") {
  const Words names = {"fish", "crab", "jellyfish", "starfish"};
  const Outcome outcome = detect({project_path("weights/scenes")});
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  REQUIRE(lines_of(outcome).size() == 4);
  for (const Json& line : lines_of(outcome)) {
    INFO(line.dump());
    CHECK(line["width"] == 640);
    CHECK(line["height"] == 480);
    const Words labels =
        split_lines(contents(fs::path(line["image"].get<std::string>()).replace_extension(".txt")));
    CHECK(line["detections"].size() == labels.size());
    for (const std::string& label : labels) {
      int id = 0;
      float x = 0, y = 0, w = 0, h = 0;
      std::istringstream(label) >> id >> x >> y >> w >> h;
      CHECK(finds(line["detections"], id,
                  {640 * (x - w / 2), 480 * (y - h / 2), 640 * (x + w / 2), 480 * (y + h / 2)}));
    }
    double previous = 1;
    for (const Json& found : line["detections"]) {
      CHECK(found["label"] == names.at(found["class_id"]));
      CHECK(std::exchange(previous, found["score"]) >= found["score"].get<double>());
    }
  }
}

TEST_CASE("lines come in input order, and are the same on any number of threads") {
  const TemporaryFolder folder;
  Words arguments;
  for (int index = 0; index < 12; ++index) {  // Slow and quick ones by turns.
    arguments.push_back(index % 3 == 0
                            ? scene(4 - index / 3)
                            : folder.write(text(index, ".pgm"), picture(index)).string());
  }
  const auto on_threads = [&](const char* threads, Words inputs) {
    inputs.insert(inputs.end(), {"--threads", threads, "--threshold", "0.001"});
    return detect(inputs);
  };
  const Outcome outcome = on_threads("5", arguments);
  REQUIRE(lines_of(outcome).size() == arguments.size());
  for (int index = 0; index < 12; ++index)
    CHECK(lines_of(outcome)[index]["image"] == arguments[index]);
  CHECK(outcome.out == on_threads("1", arguments).out);
  CHECK(lines_of(on_threads("3", {arguments[0]})).at(0) == lines_of(outcome)[0]);
}

TEST_CASE("a folder is walked in sorted order, for images alone") {
  const TemporaryFolder folder;
  for (const char* name : {"b.JPG", "a/z.png", "a.jpg", "\xC3\xA9 \"1\".pgm", "a.txt", "._a.jpg"}) {
    folder.write(name, picture(1));
  }
  fs::create_directory_symlink(folder.path(), folder / "a/loop");
  const Outcome outcome = detect({folder.path()});
  CHECK(outcome.status == 0);
  CHECK(images_of(outcome, folder.path()) ==
        Words{"a/z.png", "a.jpg", "b.JPG", "\xC3\xA9 \"1\".pgm"});
  CHECK(images_of(detect({folder.write("\xE9.jpg", picture(1))}), folder.path()) ==
        Words{"\xEF\xBF\xBD.jpg"});
}

TEST_CASE("a list names images by full path, or from its own folder") {
  const TemporaryFolder folder;
  const std::string first = folder.write("z.pgm", picture(1));
  folder.write("lists/my photos/a.pgm", picture(2));
  const Outcome outcome = detect({folder.write(
      "lists/all.TXT", "\xEF\xBB\xBF" + first + "\r\n\r\n my photos/a.pgm \r\n\"" + first + '"')});
  CHECK(outcome.status == 0);
  CHECK(images_of(outcome, folder.path()) == Words{"z.pgm", "lists/my photos/a.pgm", "z.pgm"});
}

TEST_CASE("- reads an image from standard input") {
  const Outcome outcome = detect({"-"}, contents(scene(1)));
  CHECK(outcome.status == 0);
  CHECK(lines_of(outcome).at(0)["image"] == "-");
  CHECK(detections_of(outcome) == detections_of(detect({scene(1)})));
  CHECK(lines_of(detect({"-"})).at(0)["error"] == "is empty");
  const std::vector<Json> twice = lines_of(detect({"-", "-"}, picture(3)));
  CHECK(twice.at(0)["width"] == 3);
  CHECK(twice.at(1)["error"] == "standard input is read only once");
}

TEST_CASE("an input that fails gets an error line, and the rest are done") {
  const TemporaryFolder folder;
  fs::create_directory(folder / "nothing");
  const std::vector<std::pair<fs::path, std::string>> failures = {
      {folder / "missing.jpg", "cannot be opened: No such file"},
      {folder.write("words.jpg", "not a picture"), "is not a JPEG"},
      {folder.write("half.jpg", contents(scene(1)).substr(0, 9000)), "is cut off"},
      {folder / "nothing", "holds no images"},
      {folder.write("empty.txt", "\n"), "holds no images"},
      {folder / "missing.txt", "cannot be opened: No such file"},
  };
  Words arguments;
  for (const auto& failure : failures) arguments.push_back(failure.first);
  arguments.push_back(scene(1));
  const Outcome outcome = detect(arguments);
  CHECK(outcome.status == 1);
  const std::vector<Json> lines = lines_of(outcome);
  REQUIRE(lines.size() == failures.size() + 1);
  for (std::size_t index = 0; index < failures.size(); ++index) {
    CHECK(lines[index].size() == 2);
    CHECK(lines[index]["image"] == arguments[index]);
    CHECK_CONTAINS(lines[index]["error"].get<std::string>(), failures[index].second);
    CHECK_CONTAINS(outcome.err, arguments[index] + ": " + failures[index].second);
  }
  CHECK(lines.back()["detections"].size() == 7);
}

TEST_CASE("a model that fails exits with 1 and prints no result") {
  const TemporaryFolder folder;
  const std::vector<std::pair<Outcome, std::string>> failures = {
      {run_cli({"detect", "-m", folder / "no.cfg", scene(1)}), "no.cfg: cannot be opened"},
      {detect({scene(1), "--weights", folder.write("short", "abcd")}),
       "short: layer 0: the file ends"},
      {detect({scene(1), "--names", folder / "no.names"}), "no.names: cannot be opened"},
      {detect({scene(1), "--names", folder.write("two", "a\nb\n")}),
       "two: has 2 lines, but the model has 4 classes"},
      {detect({scene(1), "--weights", folder.write("page", "\n\n<!DOCTYPE html>\n<html>")}),
       "page: is a saved web page"},
      {run_cli({"detect", "-m", folder.write("page.cfg", "<html>"), scene(1)}), "a saved web page"},
      {run_cli({"detect", "-m", folder.write("a.safetensors", "version https://git-lfs.github.com"),
                scene(1)}),
       "a.safetensors: is a Git LFS pointer"},
      {detect({scene(1), "--draw", folder / "short"}), "cannot be made a folder"},
      {run_cli({"classify", "-m", demo(), scene(1)}), "is a detector; use detect"},
      {run_cli({"info", "-m", project_path("cfg/yolov3-tiny.cfg"), "--size", "420x420"}),
       "416x416 and 448x448"},
      {run({"sh", "-c", "\"$@\" >/dev/full", "sh", cli_path(), "detect", "-m", demo(), scene(1)}),
       "the results cannot be written: No space left"},
      {run({"sh", "-c", "\"$0\" --version >/dev/full", cli_path()}), "No space left"},
  };
  for (const auto& failure : failures) {
    CHECK(failure.first.status == 1);
    CHECK(failure.first.out.empty());
    CHECK_CONTAINS(failure.first.err, failure.second);
  }
}

TEST_CASE("comments in a names file are no part of the names, but a # can be") {
  const TemporaryFolder folder;
  ModelOptions options;
  options.names = folder.write(
      "a.names", "# ours\r\nC#\t# the first\r\nbolt #3\r\nroom # 1\r\nroom # 2\r\n\r\n");
  CHECK(Model::load(demo(), options).labels() == Words{"C#", "bolt #3", "room # 1", "room # 2"});
}

TEST_CASE("a .data file may have comments of both kinds") {
  const TemporaryFolder folder;
  const auto values =
      read_data_file(folder.write("a.data", "valid = a;b ; mine\nNames\t= c # too"));
  CHECK(values == std::map<std::string, std::string>{{"names", "c"}, {"valid", "a;b"}});
}

TEST_CASE("wrong usage exits with 2 and names the fault") {
  std::vector<std::pair<Outcome, std::string>> failures = {
      {run_cli({}), "Examples"},
      {run_cli({"detct"}), "detct"},
      {run_cli({"detect", scene(1)}), "--model"},
      {detect({}), "INPUT"}};
  for (const Words& option : std::vector<Words>{{"--threshold", "25"},
                                                {"--threshold", "nan"},
                                                {"--threshold", "0,5"},
                                                {"--nms", "-0.1"},
                                                {"--threads", "0"},
                                                {"--isa", "z80"},
                                                {"--size", "0x32"},
                                                {"--size", "64x"},
                                                {"--size", "64x64x3"},
                                                {"--resize", "cubic"},
                                                {"--tile-overlap", "1"},
                                                {"--format", "xml"},
                                                {"--draw", ""},
                                                {"--weights", ""},
                                                {"--names", ""},
                                                {"--colour", "red"}}) {
    failures.emplace_back(detect({scene(1), option[0], option[1]}), option[0]);
  }
  for (const auto& failure : failures) {
    INFO(failure.second);
    CHECK(failure.first.status == 2);
    CHECK(failure.first.out.empty());
    CHECK_CONTAINS(failure.first.err, failure.second);
  }
}

TEST_CASE("--help has examples") {
  for (const Words& arguments : std::vector<Words>{{"--help"},
                                                   {"detect", "--help"},
                                                   {"classify", "--help"},
                                                   {"info", "--help"},
                                                   {"bench", "-h"}}) {
    const Outcome outcome = run_cli(arguments);
    CHECK(outcome.status == 0);
    CHECK_CONTAINS(outcome.out,
                   "\n  yolo-cli " + (arguments.size() == 1 ? "detect" : arguments[0]) + " -m");
  }
}

TEST_CASE("detect's options reach the library") {
  const Image image = Image::read(scene(2));
  const auto check = [&](const Words& flags, Size size, const DetectOptions& options) {
    ModelOptions sized;
    sized.size = size;
    Session session(Model::load(demo(), sized), 1);
    const std::vector<Detection>& expected = session.detect(image, options);
    Words arguments = flags;
    arguments.push_back(scene(2));
    const Json found = detections_of(detect(arguments));
    CHECK(found != detections_of(detect({scene(2)})));
    REQUIRE(found.size() == expected.size());
    for (std::size_t index = 0; index < found.size(); ++index) {
      const Json& box = found[index]["box"];
      CHECK(std::abs(found[index]["score"].get<float>() - expected[index].score) < 1e-6F);
      CHECK(edge_distance({box[0], box[1], box[2], box[3]}, expected[index].box) < 0.006F);
    }
  };
  check({"--threshold", "0.00001", "--nms", "0.9"}, {256, 192}, {0.00001F, 0.9F, {}});
  check({"--resize", "area"}, {256, 192}, {0.25F, 0.45F, {}, Resize::kArea});
  check({"--tile-size", "500x400", "--tile-overlap", "0.8"}, {256, 192},
        {0.25F, 0.45F, {}, Resize::kDarknet, true, true, Size{500, 400}, 0.8F});
  check({"--size", "320x192"}, {320, 192}, {});
  check({"--size", "256", "--letterbox"}, {256, 256}, {0.25F, 0.45F, true});
}

TEST_CASE("letter_box in a cfg is the default, which --no-letterbox overrides") {
  const TemporaryFolder folder;
  std::string cfg = contents(demo());
  cfg.insert(cfg.find("width ="), "letter_box=1\n");
  Words arguments = {"detect", scene(1), "--size", "256x256", "-m", folder.write("a.cfg", cfg)};
  for (const char* kind : {"weights", "names"}) {
    arguments.insert(arguments.end(), {text("--", kind), fs::path(demo()).replace_extension(kind)});
  }
  CHECK(run_cli(arguments).out == detect({scene(1), "--size", "256x256", "--letterbox"}).out);
  arguments.emplace_back("--no-letterbox");
  CHECK(run_cli(arguments).out == detect({scene(1), "--size", "256x256"}).out);
}

TEST_CASE("--draw saves the picture with its boxes") {
  const TemporaryFolder folder;
  const Outcome outcome = detect({scene(1), "--draw", folder / "new/folder"});
  CHECK(outcome.out == detect({scene(1)}).out);
  Image image = Image::read(scene(1));
  Session session(Model::load(demo()), 1);
  draw(image, session.detect(image));
  image.write(folder / "expected.jpg");
  CHECK((rgba_of(Image::read(folder / "new/folder/scene-1.jpg")) ==
         rgba_of(Image::read(folder / "expected.jpg"))));
}

TEST_CASE("--draw replaces no input, no other output and no one else's file") {
  using Widths = std::map<std::string, int>;
  const TemporaryFolder folder;
  const fs::path in = folder / "in";
  const fs::path out = folder / "out";
  const Widths inputs = {
      {"a-2.jpg", 1}, {"a.jpg", 2}, {"a.png", 3}, {"x/a.jpg", 4}, {"y/a.jpg", 5}};
  for (const auto& [name, width] : inputs) folder.write(in / name, picture(width));

  SUBCASE("a folder keeps its layout, and a second run replaces the first's pictures") {
    for (int run = 0; run < 2; ++run) CHECK(detect({in, "--draw", out}).status == 0);
    CHECK(widths_below(out) ==
          Widths{{"a-2.jpg", 1}, {"a.jpg", 2}, {"a-3.jpg", 3}, {"x/a.jpg", 4}, {"y/a.jpg", 5}});
  }
  SUBCASE("files of one name") {
    CHECK(detect({in / "x/a.jpg", in / "y", "-", "--draw", out}, picture(6)).status == 0);
    CHECK(widths_below(out) == Widths{{"a.jpg", 4}, {"a-2.jpg", 5}, {"stdin-000001.jpg", 6}});
  }
  SUBCASE("the input's own folder, through a link") {
    fs::create_directory_symlink(in / "x", out);
    CHECK(detect({in / "x", "--draw", out}).status == 0);
    CHECK(widths_below(in / "x") == Widths{{"a.jpg", 4}, {"a-2.jpg", 4}});
  }
  SUBCASE("a photograph that is not an input") {
    CHECK(detect({in / "y", "--draw", in / "x"}).status == 0);
    CHECK(widths_below(in / "x") == Widths{{"a.jpg", 4}, {"a-2.jpg", 5}});
  }
  SUBCASE("an earlier result that is now an input") {
    detect({in / "x", "--draw", out});
    CHECK(detect({in / "y", out, "--draw", out}).status == 0);
    CHECK(widths_below(out) == Widths{{"a.jpg", 4}, {"a-2.jpg", 5}, {"a-3.jpg", 4}});
  }
  SUBCASE("a folder inside the input: results are not taken for new inputs, but photographs are") {
    const Outcome first = detect({in, "--draw", in / "x"});
    CHECK(lines_of(first).size() == inputs.size());
    const Widths after_first = widths_below(in);
    CHECK(detect({in, "--draw", in / "x"}).out == first.out);
    CHECK(widths_below(in) == after_first);
  }
  for (const auto& input : inputs) CHECK(contents(in / input.first) == picture(input.second));
}

TEST_CASE("classify prints the best classes") {
  // Each class's score is the mean of one colour.
  const TemporaryFolder folder;
  const fs::path cfg = folder.write("a.cfg", "[net]\nwidth=2\nheight=2\nchannels=3\n[avgpool]\n");
  folder.write("a.weights", std::string(16, '\0'));
  folder.write("a.names", "red\ngreen\nblue\n");
  const Outcome outcome =
      run_cli({"classify", "-m", cfg, "--top", "2", "-"}, "P6 1 1 255\n\x33\x01\xFF");
  CHECK(outcome.status == 0);
  CHECK(outcome.out ==
        R"({"image":"-","frame":1,"classes":[{"class_id":2,"label":"blue","score":1.0},)"
        R"({"class_id":0,"label":"red","score":0.2}]})"
        "\n");
  CHECK_CONTAINS(run_cli({"detect", "-m", cfg, scene(1)}).err, "use classify");
}

TEST_CASE("info needs no weights") {
  const std::string cfg = project_path("cfg/yolov3-tiny.cfg");
  const Json info = Json::parse(run_cli({"info", "-m", cfg, "--json", "--size", "640x384"}).out);
  REQUIRE(info["layers"].size() == 24);
  CHECK(info["input"] == Json{3, 384, 640});
  CHECK(info["layers"][0]["multiply_adds"] == 640 * 384 * 27 * 16);
  CHECK(info["layers"][16]["type"] == "yolo");
  CHECK(info["layers"][16]["shape"] == Json{255, 12, 20});
  CHECK(info["memory"]["weight_bytes"] > 35'000'000);
  const Outcome table = run_cli({"info", "-m", cfg});
  CHECK(table.status == 0);
  for (const char* figure : {"13x13x1024", "2,782,480,896", "8,858,734"})
    CHECK_CONTAINS(table.out, figure);
}

TEST_CASE("bench reports its times as JSON") {
  const TemporaryFolder folder;
  Words arguments = {"bench",  "-m", folder.write("a.cfg", contents(demo())),
                     "--runs", "3",  "--json"};
  CHECK(run_cli(arguments).status == 1);
  arguments.insert(arguments.end(), {"--random-weights", scene(1), scene(2)});
  const Json report = Json::parse(run_cli(arguments).out);
  CHECK(report["isa"] == instruction_sets().back());
  CHECK(report["runs"] == 3);
  CHECK(report["images"] == 2);
  CHECK(report["forward_ms"].get<double>() > 0);
}

}  // namespace
}  // namespace yolo::test
