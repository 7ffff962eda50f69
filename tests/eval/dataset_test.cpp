// The layouts of datasets. No image is decoded here, so theirs are empty files.
#include "eval/dataset.hpp"

#include "support/checks.hpp"

namespace yolo::test {
namespace {

using Names = std::vector<std::string>;

constexpr const char* kLabel = "1 0.5 0.5 0.2 0.2\n";

std::string refusal(const fs::path& path) {
  return error_of([&] { read_detection_dataset(path); });
}

TEST_CASE("an image without labels is a background, but some image must have them") {
  const TemporaryFolder folder;
  CHECK_CONTAINS(refusal(folder.path()), "holds no images");
  for (const char* image : {"images/a.jpg", "images/b.jpg", "images/c.jpg"})
    folder.write(image, "");
  CHECK_CONTAINS(refusal(folder.path()), "has no labels: no image has a .txt");
  folder.write("labels/b.txt", "\n");
  CHECK_CONTAINS(refusal(folder.path()), "every label file is empty");

  folder.write("labels/c.txt", kLabel);
  for (const fs::path& path : {folder.path(), folder / "images", folder / "images/"}) {
    const Dataset dataset = read_detection_dataset(path);
    REQUIRE(dataset.samples.size() == 3);
    CHECK(dataset.samples[0].truths.empty());
    CHECK(dataset.samples[2].truths.size() == 1);
    CHECK(dataset.classes.empty());
  }
}

TEST_CASE("a folder's own names are read, and its labels must keep within them") {
  const TemporaryFolder folder;
  folder.write("a.jpg", "");
  folder.write("a.txt", std::string("0 0.5 0.5 0.2 0.2\n") + kLabel + kLabel);
  folder.write("classes.txt", "cat\r\ndog\r\n");
  CHECK(read_detection_dataset(folder.path()).classes == Names{"cat", "dog"});
  folder.write("classes.txt", "cat\n");
  CHECK_CONTAINS(refusal(folder.path()), "a.txt:2: class 1 is past");
}

TEST_CASE("a .data file works from any folder, and with Windows' paths") {
  const TemporaryFolder folder;
  folder.write("data/obj/a 1.jpg", "");
  folder.write("data/obj/a 1.txt", kLabel);
  folder.write("data/obj/hard.txt", kLabel);
  folder.write("data/obj.names", "cat\ndog\n");
  folder.write("data/valid.list",
               "\xEF\xBB\xBF"
               "data\\obj\\a 1.jpg\r\n\r\n");
  folder.write("data/hard.list", (folder / "data/obj/hard.jpg").string());
  const std::string keys = "valid = data\\valid.list\r\nnames = obj.names\r\n";

  const Dataset dataset =
      read_detection_dataset(folder.write("data/OBJ.DATA", keys + "difficult = hard.list"));
  CHECK(dataset.classes == Names{"cat", "dog"});
  REQUIRE(dataset.samples.size() == 1);
  CHECK(fs::equivalent(dataset.samples[0].image.path, folder / "data/obj/a 1.jpg"));
  CHECK(dataset.samples[0].truths.at(1).kind == Truth::Kind::kDifficult);

  const fs::path aliased = folder.write("data/a.data", "valid=valid.list\nlabels=obj.names\ntop=2");
  CHECK(read_detection_dataset(aliased).classes == dataset.classes);

  const auto refusal_of = [&](const std::string& content) {
    return refusal(folder.write("data/obj.data", content));
  };
  folder.write("data/two.list", "gone.jpg\nlost.jpg\n");
  folder.write("data/none.list", "\n");
  CHECK_CONTAINS(refusal_of("train = valid.list"), "has no line \"valid = FILE\"");
  CHECK_CONTAINS(refusal_of("valid = gone.txt"), "gone.txt: cannot be opened");
  CHECK_CONTAINS(refusal_of("valid = none.list"), "lists no images");
  CHECK_CONTAINS(refusal_of("valid = two.list"), "lists gone.jpg, which is not there");
  CHECK_CONTAINS(refusal_of("names = gone.names\n" + keys), "gone.names: cannot be opened");
  CHECK_CONTAINS(refusal_of(keys + "difficult = two.list"), "a line for each");
}

TEST_CASE("COCO's images lie beside the annotations, or where COCO keeps them") {
  for (const char* image : {"annotations/a.jpg", "annotations/images/a.jpg", "val2017/a.jpg",
                            "images/val2017/a.jpg", "images/a.jpg"}) {
    const TemporaryFolder folder;
    const fs::path json = folder.write("annotations/instances_val2017.json", R"({
      "images": [{"id": 1, "file_name": "a.jpg"}], "categories": [{"id": 1, "name": "cat"}],
      "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4]}]})");
    CHECK(contains(refusal(json), "none of its images, such as a.jpg"));
    const fs::path written = folder.write(image, "");
    CHECK(fs::equivalent(read_detection_dataset(json).samples.at(0).image.path, written));
  }
}

TEST_CASE("anything else is no dataset") {
  const TemporaryFolder folder;
  CHECK_CONTAINS(refusal(folder / "gone"), "cannot be opened");
  CHECK_CONTAINS(refusal(folder.write("data.yaml", "")), "is not a folder, a .txt list");
  CHECK_CONTAINS(refusal(folder.write("boxes.csv", "")), "tools/convert-labels");
}

TEST_CASE("a classifier's images take the class of the top folder that they are in") {
  const TemporaryFolder folder;
  for (const char* image : {"cat/a.jpg", "cat/more/b.jpg", "cat 2/a.jpg"}) folder.write(image, "");
  for (const fs::path& path : {folder.path(), folder / ""}) {
    const Dataset dataset = read_class_folders(path);
    CHECK(dataset.classes == Names{"cat", "cat 2"});
    CHECK(dataset.samples.at(1).truths.at(0).class_id == 0);
    CHECK(dataset.samples.at(2).truths.at(0).class_id == 1);
  }
  const fs::path stray = folder.write("stray.jpg", "");
  CHECK_CONTAINS(error_of([&] { read_class_folders(folder.path()); }), "stray.jpg: has no class");
  CHECK_CONTAINS(error_of([&] { read_class_folders(stray); }), "is not a folder");
}

}  // namespace
}  // namespace yolo::test
