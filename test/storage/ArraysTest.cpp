#include <fstream>

#include "ESR_PoolArrays.hpp"
#include "support/Ranks.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

const std::vector<PoolArrays::Array> twoArrays{{"field", 80000}, {"step", 8}};

std::string contentsOfFile(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(PlainArrays, BeginAsZerosAndComeBack) {
  const Scratch scratch;
  {
    PoolArrays arrays(scratch.path + "/new", "run", twoArrays);
    EXPECT_FALSE(arrays.resumed());
    auto* field = arrays.get<double>("field");
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(field) % 64, 0U);
    EXPECT_EQ(std::count(field, field + 10000, 0.0), 10000);
    field[9999] = 1.5;
    arrays.flush(field + 9999, 8);
  }
  PoolArrays arrays(scratch.path + "/new/", "run", {twoArrays[1], twoArrays[0]});
  EXPECT_TRUE(arrays.resumed());
  EXPECT_FALSE(PoolArrays(scratch.path, "another", twoArrays).resumed());
  arrays.discard();
  EXPECT_EQ(arrays.get<double>("field")[9999], 1.5);
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path + "/new"));
}

TEST(PlainArrays, WhatCannotBeUsedIsLeftAsItIs) {
  const Scratch scratch;
  const std::string path = scratch.path + "/arrays-run/esr-0-0-0.pool";
  const auto isRefused = [&](const std::string& why, const std::vector<PoolArrays::Array>& wanted) {
    const std::string before = contentsOfFile(path);
    EXPECT_TRUE(throwsWith<InvalidInput>(why, [&] { PoolArrays(scratch.path, "run", wanted); }));
    EXPECT_EQ(contentsOfFile(path), before);
  };
  {
    const PoolArrays arrays(scratch.path, "run", twoArrays);
    isRefused("a running process has it", twoArrays);
  }
  isRefused("not 'field' of 80008 bytes", {{"field", 80008}, {"step", 8}});
  std::filesystem::resize_file(path, 1000);
  isRefused("damaged", twoArrays);
}

TEST(PlainArrays, BadInputIsNamed) {
  const Scratch scratch;
  const auto make = [&](const std::string& run, const std::vector<PoolArrays::Array>& arrays) {
    return [&scratch, run, arrays] { PoolArrays(scratch.path, run, arrays); };
  };
  EXPECT_TRUE(throwsWith<InvalidInput>("two arrays", make("run", {{"a", 1}, {"a", 1}})));
  EXPECT_TRUE(throwsWith<InvalidInput>("1 to 79", make("run", {{std::string(80, 'a'), 1}})));
  EXPECT_TRUE(throwsWith<InvalidInput>("too large", make("run", {{"a", SIZE_MAX}})));
  EXPECT_TRUE(throwsWith<InvalidInput>("slash", make("../run", twoArrays)));
  PoolArrays arrays(scratch.path, "run", twoArrays);
  EXPECT_TRUE(throwsWith<InvalidInput>("no array named", [&] { arrays.get<int>("x"); }));
  EXPECT_THROW(arrays.flush(arrays.get<char>("step") + 1, 8), InvalidInput);
  EXPECT_THROW(arrays.flush(&scratch, 1), InvalidInput);
}

}  // namespace
}  // namespace ESR::Test
