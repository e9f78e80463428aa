#include <gtest/gtest.h>

#include "comm/Wire.hpp"

namespace ESR::Test {
namespace {

using Nested = std::vector<std::vector<std::string>>;

TEST(PlainWire, NestedValuesComeBack) {
  const Nested value{{"one", ""}, {}, {std::string("t\0o", 3)}};
  EXPECT_EQ(unpack<Nested>(spanOf(pack(value))), value);
}

TEST(PlainWire, EveryTruncationIsRefused) {
  const Bytes whole = pack(Nested{{"one", "two"}, {"three"}});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(unpack<Nested>({whole.data(), size}), std::out_of_range) << size;
  }
}

}  // namespace
}  // namespace ESR::Test
