// The enhance command's files, and the filters of detect and eval. The pixels are checked in
// scripts/enhance_test.py.
#include "yolo/enhance.hpp"

#include <nlohmann/json.hpp>

#include "support/checks.hpp"

namespace yolo::test {
namespace {

const std::string kTinyPpm = "P6\n2 1\n255\n0ax~P!";

TEST_CASE("enhance saves what the library gives, as DIR/STEM.png") {
  const TemporaryFolder out;
  const Outcome outcome =
      run_cli({"enhance", "--filter", "clahe", "--grid", "3", kScene, "-o", out.path()});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(nlohmann::json::parse(outcome.out)["output"] == (out / "scene-1.png").string());
  EnhanceOptions options{Filter::kClahe};
  options.grid = 3;
  CHECK(rgba_of(Image::read(out / "scene-1.png")) ==
        rgba_of(Enhancer(1).apply(Image::read(kScene), options)));
}

TEST_CASE("enhance passes frames on in order, and nothing else, past one that is broken") {
  std::string frames;
  for (char level = 'a'; level <= 'z'; ++level) frames += "P6\n1 1\n255\n" + std::string(3, level);
  const Outcome outcome =
      run_cli({"enhance", "--filter", "gc", "--gamma", "1", "--threads", "3", "-", "-o", "-"},
              frames + "P6\n9 9\n255\nshort");
  CHECK(outcome.out == frames);
  CHECK(outcome.status == 1);
  CHECK_CONTAINS(outcome.err, "frame 27");
}

TEST_CASE("enhance --with-labels keeps each picture with its own labels, and replaces none") {
  const TemporaryFolder set;
  for (const char* name : {"a.ppm", "a.pgm", "empty.ppm"})
    set.write(fs::path("images") / name, kTinyPpm);
  set.write("images/deep/b.ppm", kTinyPpm);
  set.write("labels/a.txt", "0 .5 .5 .2 .2\r\n");
  set.write("labels/deep/b.txt", "1 .5 .5 1 1\n");
  set.write("labels/classes.txt", "fish\ncrab\n");
  const auto copy = [&] {
    return run_cli(
        {"enhance", "--filter", "gc", set / "images", "--with-labels", "-o", set / "out"});
  };
  for (int run = 0; run < 2; ++run) CHECK(copy().status == 0);
  CHECK(contents(set / "out/a.txt") == "0 .5 .5 .2 .2\r\n");
  CHECK(contents(set / "out/a-2.txt") == "0 .5 .5 .2 .2\r\n");
  CHECK(contents(set / "out/deep/b.txt") == "1 .5 .5 1 1\n");
  CHECK(contents(set / "out/classes.txt") == "fish\ncrab\n");
  CHECK(fs::exists(set / "out/empty.png"));
  CHECK(!fs::exists(set / "out/empty.txt"));

  set.write("out/a.txt", "edited");
  set.write("out/empty.txt", "stale");
  fs::remove(set / "out/a.png");
  const Outcome refused = copy();
  CHECK(refused.status == 1);
  CHECK_CONTAINS(refused.err, "a.txt: exists, and is kept");
  CHECK_CONTAINS(refused.err, "empty.txt: would pass for the labels");
  CHECK(contents(set / "out/a.txt") == "edited");
  CHECK(!fs::exists(set / "out/a.png"));
}

TEST_CASE("enhance --with-labels keeps the class list at the top of a dataset") {
  for (const char* labels : {"in/images/x/a.txt", "in/labels/x/a.txt"}) {
    const TemporaryFolder set;
    set.write("in/images/x/a.ppm", kTinyPpm);
    set.write(labels, "0 .5 .5 .2 .2\n");
    set.write("in/classes.txt", "crab\nfish\n");
    run_cli({"enhance", "--filter", "gc", set / "in", "--with-labels", "-o", set / "out"});
    CHECK(contents(set / "out/classes.txt") == "crab\nfish\n");
  }
}

TEST_CASE("enhance replaces its result of the same picture, and no other") {
  const TemporaryFolder set;
  const auto enhance = [&](const char* filter, const char* folder) {
    return run_cli(
        {"enhance", "--filter", filter, set / folder, "--with-labels", "-o", set / "out"});
  };
  set.write("one/f.ppm", kTinyPpm);
  set.write("two/f.ppm", "P6 1 1 255\nabc");
  set.write("two/f.txt", "0 .5 .5 .2 .2\n");
  for (const char* filter : {"gc", "clahe"}) CHECK(enhance(filter, "one").status == 0);
  CHECK_CONTAINS(enhance("gc", "two").err, "made from another picture");
  CHECK(!fs::exists(set / "out/f.txt"));
  CHECK_CONTAINS(run_cli({"saliency", set / "one", "-o", set / "out"}).err, "another kind");
}

TEST_CASE("enhance never replaces an input") {
  const TemporaryFolder folder;
  Image::decode(kTinyPpm).write(folder / "a.png");
  const std::string before = contents(folder / "a.png");
  CHECK(run_cli({"enhance", "--filter", "gc", folder / "a.png", "-o", folder.path()}).status == 0);
  CHECK(contents(folder / "a.png") == before);
  CHECK(contents(folder / "a-2.png") != before);
}

TEST_CASE("enhance --sheet has the picture and every filter's result") {
  const Outcome outcome = run_cli({"enhance", "--sheet", "-", "-o", "-"}, kTinyPpm);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const std::string sheet = rgba_of(Image::decode(outcome.out));
  const Image picture = Image::decode(kTinyPpm);
  std::size_t at = sheet.find(rgba_of(Image(picture, false)));
  for (const Filter filter : kFilters) {
    REQUIRE(at != std::string::npos);
    at = sheet.find(rgba_of(Enhancer(1).apply(picture, {filter})), at + 1);
  }
  CHECK(at != std::string::npos);
}

TEST_CASE("a filter's wrong usage is named") {
  const std::pair<std::vector<std::string>, const char*> mistakes[] = {
      {{"enhance", "-o", "-"}, "--filter or --sheet"},
      {{"enhance", "-o", "-", "--filter", "blur"}, "the filters are gc, clahe"},
      {{"enhance", "-o", "-", "--filter", "gc", "--clip", "2"}, "--clip: is only for"},
      {{"enhance", "-o", "-", "--filter", "gc", "--gamma", "nan"}, "gamma must be from"},
      {{"enhance", "-o", "-", "--filter", "gc", "--with-labels"}, "needs a folder"},
      {{"detect", "-m", kDemo, "--draw-filter", "gc"}, "needs --draw"},
      {{"detect", "-m", kDemo, "--gamma", "2"}, "--gamma: is only for"}};
  for (auto [words, message] : mistakes) {
    words.push_back(kScene);
    const Outcome outcome = run_cli(words);
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, message);
  }
}

TEST_CASE("detect --filter sees the enhanced picture, and --draw-filter only shows it") {
  const TemporaryFolder out;
  run_cli({"enhance", "--filter", "gc", "--gamma", "2", kScene, "-o", out.path()});
  const std::string enhanced = out / "scene-1.png";
  int runs = 0;
  const auto detect = [&](std::vector<std::string> words) {
    const fs::path drawn = out / std::to_string(++runs);
    words.insert(words.begin(), {"detect", "-m", kDemo, "--draw", drawn});
    const Outcome outcome = run_cli(words);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return std::pair(nlohmann::json::parse(outcome.out)["detections"].dump(),
                     rgba_of(Image::read(drawn / "scene-1.jpg")));
  };
  const auto plain = detect({kScene});
  const auto filtered = detect({kScene, "--filter", "gc", "--gamma", "2"});
  CHECK(filtered.first != plain.first);
  CHECK((filtered == detect({enhanced})));
  CHECK(detect({kScene, "--draw-filter", "gc", "--gamma", "2"}).first == plain.first);

  // With no boxes on it, the picture is the draw filter's of the original, whatever was seen.
  const std::string bare = detect({enhanced, "--threshold", "1"}).second;
  std::vector<std::string> shown = {kScene, "--threshold", "1", "--draw-filter",
                                    "gc",   "--gamma",     "2"};
  CHECK((detect(shown).second == bare));
  shown.insert(shown.end(), {"--filter", "clahe"});
  CHECK((detect(shown).second == bare));
}

TEST_CASE("eval --filter scores as the set that enhance --with-labels makes") {
  const TemporaryFolder out;
  run_cli(
      {"enhance", "--filter", "rows", "--radius", "9", kScenes, "--with-labels", "-o", out.path()});
  const auto scores = [](std::vector<std::string> words) {
    words.insert(words.begin(), {"eval", "-m", kDemo, "--json"});
    return nlohmann::json::parse(run_cli(words).out);
  };
  const nlohmann::json filtered = scores({kScenes, "--filter", "rows", "--radius", "9"});
  CHECK(filtered["filter"] == "rows");
  CHECK(filtered["classes"] == scores({out.path()})["classes"]);
  CHECK(filtered["classes"] != scores({kScenes})["classes"]);
}

}  // namespace
}  // namespace yolo::test
